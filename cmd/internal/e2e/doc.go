// Package e2e tests ums and umsd as their users meet them: built once, and run
// as real processes on loopback. No server that it starts asks real DNS.
//
// The scripts in testdata show each command; script_test.go explains their
// words. A test that kills at random prints its seed, which -seed takes back.
package e2e
