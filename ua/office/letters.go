// Package office is an organisation's post office: the user agent that stands
// between its users and internet mail. It signs as mailer-daemon, has no account
// and stores nothing.
//
// [Open] makes one. Mail comes in by [Office.Find] and [Office.Deliver], which hold
// post keys only, and so cannot read what they have sealed. Mail goes out from the
// server's queue through [Office.Relay], which reads only what was sealed to it.
// Its mailing lists, which do read their groups, are package lists.
package office

import (
	"context"
	"io"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/ua/office/lists"
)

// Addressee is an address at which the organisation takes mail.
type Addressee struct {
	// Address is as the sender gave it.
	Address string
	// Inboxes are those of the users that it stands for, with post keys only.
	Inboxes []*target.Access
	// away has the servers of those inboxes whose users have moved.
	away map[target.ID]keys.Domain
	// List is set instead for a mailing list's address. A list may refuse what
	// others would take, so it has to be a message's only addressee.
	List *lists.Address
}

// Incoming is a message from the internet.
type Incoming struct {
	// From is the envelope's sender, or empty for a report.
	From string
	To   []Addressee
	Junk bool
	// Vouched says that it is known to come from the domain in its From header.
	Vouched bool
	// Mail is the message, with the gateway's trace headers in front.
	Mail io.Reader

	// mark, if set, has an inbox pass it over the second time.
	mark keys.Hash
}

// Outgoing is a message for one domain of the internet. Its sender has been
// found to have the right to the addresses in its envelope and its From header.
type Outgoing struct {
	// From is the envelope's sender, or empty for a report.
	From string
	// To are all at Domain.
	To     []string
	Domain keys.Domain
	// Own says that Domain is the organisation's, and so that the message is for
	// its old server.
	Own bool
	// Author is the domain of the From header, for which to sign.
	Author keys.Domain
	// Open reads the message from its start, as often as need be. It has CRLF
	// line ends, no other CR or LF, and no Bcc header.
	Open func() io.Reader
}

// Carrier sends mail by SMTP.
type Carrier interface {
	// Carry tries once, and returns a result for each recipient: nil once
	// another server has taken the message, or else a *wire.Error, whose kind
	// says whether to try again.
	Carry(ctx context.Context, message Outgoing) []error
}
