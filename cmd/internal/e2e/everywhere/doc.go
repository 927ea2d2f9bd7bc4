// Package everywhere tests that one conversation is the same in every kind of client:
// IRC, IMAP and SMTP, NNTP and the command line, with real processes at two organisations.
package everywhere
