// Package section answers what FETCH asks about the content of a message
// (RFC 9051 sections 6.4.5 and 7.5.2).
//
// [Envelope] and [Structure] need only the message's outline. [Body] and
// [Binary] cut sections from its stored bytes, and hold no body in memory.
//
// Whatever the message, go-imap can write the answers as valid IMAP4rev1 and
// IMAP4rev2. Where the RFC leaves room they are what Dovecot gives, since that
// is what clients are tested against: a section that does not exist is empty.
package section
