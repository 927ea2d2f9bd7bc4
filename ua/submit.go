package ua

import (
	"context"

	"example.org/ums/ua/internal/compose"
)

// Submission is Mail from a mail client, with SMTP's envelope: From, which is empty
// for the null sender, and To. Queue lets it wait in the outbox if the server does
// not take it now. Otherwise that is an error, and nothing sends it later.
type Submission = compose.Submission

// MaySendAs returns a [wire.Denied] unless an address, with any +tag, is the
// user's own or a shared one of which they are a member.
func (a *Agent) MaySendAs(ctx context.Context, address string) error {
	return a.composer().MaySendAs(ctx, address)
}

// CheckRecipient fails for an address that is known to be wrong, or with
// [ErrOffline]. It does not wait long to find out.
func (a *Agent) CheckRecipient(ctx context.Context, address string) error {
	return a.composer().CheckRecipient(ctx, address)
}

// Submit sends mail as a submission server does (RFC 6409). It refuses a sender
// who is not the user, drops Bcc, adds From, Date and Message-ID where they are
// missing, and makes line ends CRLF. Without Queue, the server has committed it
// when Submit returns; a failure after that comes as a report.
//
// The server may have mail for which Submit has failed. The same bytes with the same
// envelope are then that message again, and arrive once: for five days, or for an hour
// if they have neither Message-ID nor Date. After a success they are a new message.
func (a *Agent) Submit(ctx context.Context, s Submission) (Outgoing, error) {
	job, err := a.composer().Submit(ctx, s)
	if err != nil {
		return Outgoing{}, err
	}
	return a.sendOne(ctx, job)
}
