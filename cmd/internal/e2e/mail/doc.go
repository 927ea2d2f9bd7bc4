// Package mail tests umsd and `ums bridge` as mail programs meet them. msmtp,
// mbsync, Postfix and dkimpy judge them, since our own code would share our
// misreadings. All talk over loopback, and DNS is a stub.
//
// A test that lacks a program, or root for Postfix, is skipped, and fails if CI
// is set. One that kills at random prints its seed, which -seed takes back.
package mail
