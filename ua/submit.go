package ua

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/letter"
)

// Submission is mail from a mail client, with the addresses of SMTP's envelope.
type Submission struct {
	// From is empty for the null sender.
	From string
	To   []string
	Mail io.Reader
	// Queue lets it wait in the outbox if the server does not take it now.
	// Otherwise that is an error, and nothing is kept.
	Queue bool
}

// MaySendAs returns a [wire.Denied] unless an address, with any +tag, is the
// user's own or a shared one of which they are a member.
func (a *Agent) MaySendAs(ctx context.Context, address string) error {
	_, _, err := a.licence(ctx, address)
	return err
}

// licence returns the address that a mailbox stands for, and the server's consent
// to the user's sending as that. Both are zero for the user's own.
func (a *Agent) licence(ctx context.Context, mailbox string) (keys.Address, keys.Signature, error) {
	switch _, as, _ := address.Parse(mailbox); as {
	case a.Address():
		return "", keys.Signature{}, nil
	case "":
		return "", keys.Signature{}, wire.Denied.Errorf("%.80q is not an address of yours; send as %s", mailbox, a.Address())
	default:
		licence, err := wire.Licence.Call(ctx, a.device.Home, as)
		return as, licence, err
	}
}

// CheckRecipient fails for an address that is known to be wrong, or with
// [ErrOffline]. It does not wait long to find out.
func (a *Agent) CheckRecipient(ctx context.Context, address string) error {
	const patience = 5 * time.Second
	r, err := view(a, func(s session) (outbox.Recipient, error) { return s.parseAddressee(address) })
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err = a.device.LookUpAll(limited, []outbox.Recipient{r})[r].Err
	if outbox.Hopeless(err) || errors.Is(err, ErrOffline) && limited.Err() == nil {
		return err
	}
	return ctx.Err()
}

// Submit sends mail as a submission server does (RFC 6409). It refuses a sender
// who is not the user, drops Bcc, adds From, Date and Message-ID where they are
// missing, and makes line ends CRLF. Without Queue, the server has committed it
// when Submit returns; a failure after that comes as a report.
func (a *Agent) Submit(ctx context.Context, s Submission) (Outgoing, error) {
	if s.From != "" {
		if err := a.MaySendAs(ctx, s.From); err != nil {
			return Outgoing{}, err
		}
	}
	var as keys.Address
	var licence keys.Signature
	mail, err := present.RewriteHeader(letter.CRLF(s.Mail), func(header *letter.Block) error {
		from, err := a.completeHeader(ctx, header)
		if err == nil {
			as, licence, err = a.licence(ctx, from)
		}
		return err
	})
	if err != nil {
		return Outgoing{}, err
	}
	return a.sendOne(ctx, sending{to: s.To, envelope: true, returnPath: s.From, insist: !s.Queue}, func(bool) (replica.Sealed, error) {
		summary, whole, err := intake.Summarise(mail, "")
		if err != nil {
			return replica.Sealed{}, err
		}
		summary.From, summary.Licence = string(as), licence
		return a.device.Seal(ctx, summary, whole)
	})
}

// completeHeader returns the address in From, and checks any other sender.
func (a *Agent) completeHeader(ctx context.Context, header *letter.Block) (string, error) {
	if header.Count("From") == 0 {
		header.Prepend("From", string(a.Address()))
	}
	from, ok := header.Sender()
	if !ok {
		return "", wire.Denied.Errorf("the From: header must have one address, and nothing that could pass for another; send as %s", a.Address())
	}
	for _, sender := range slices.Concat(header.Mailboxes("Sender"), header.Mailboxes("Resent-From")) {
		if err := a.MaySendAs(ctx, sender.Address); err != nil {
			return "", err
		}
	}
	if header.Count("Message-ID") == 0 {
		header.Prepend("Message-ID", "<"+a.newMessageID()+">")
	}
	if header.Count("Date") == 0 {
		header.Prepend("Date", a.self.Now().Std().Local().Format(time.RFC1123Z))
	}
	return from.Address, nil
}
