// Package e2e tests ums and umsd as their users meet them, as real processes
// that package rig runs. Package mail does the same for SMTP and IMAP.
//
// The scripts in testdata show each command; script_test.go explains their
// words. A test that kills at random prints its seed, which -seed takes back.
package e2e
