package compose

import (
	"context"
	"io"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/device"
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
func (c Composer) MaySendAs(ctx context.Context, address string) error {
	_, _, err := c.licence(ctx, address)
	return err
}

// licence returns the address that a mailbox stands for, and the server's consent
// to the user's sending as that. Both are zero for the user's own.
func (c Composer) licence(ctx context.Context, mailbox string) (keys.Address, keys.Signature, error) {
	switch _, as, _ := address.Parse(mailbox); as {
	case c.Device.Self.Address():
		return "", keys.Signature{}, nil
	case "":
		return "", keys.Signature{}, wire.Denied.Errorf("%.80q is not an address of yours; send as %s", mailbox, c.Device.Self.Address())
	default:
		licence, err := wire.Licence.Call(ctx, c.Device.Home, as)
		return as, licence, err
	}
}

// Submit is the job of sending mail from a mail client. It reads, checks and
// completes the header now.
func (c Composer) Submit(ctx context.Context, s Submission) (Job, error) {
	if s.From != "" {
		if err := c.MaySendAs(ctx, s.From); err != nil {
			return Job{}, err
		}
	}
	var as keys.Address
	var licence keys.Signature
	var said letter.Header
	mail, err := present.RewriteHeader(letter.CRLF(s.Mail), func(header *letter.Block) error {
		from, err := c.completeHeader(ctx, header)
		if err == nil {
			as, licence, err = c.licence(ctx, from)
		}
		said = header.Header()
		hideBoards(header)
		return err
	})
	if err != nil {
		return Job{}, err
	}
	return Job{to: s.To, envelope: true, returnPath: s.From, insist: !s.Queue, seal: func(ctx context.Context, _ bool) ([]replica.Sealed, error) {
		if _, err := device.View(c.Device, func(tx device.Tx) (wire.Nothing, error) { return wire.Nothing{}, checkAnswer(tx, said, s.To) }); err != nil {
			return nil, err
		}
		summary, whole, err := intake.Summarise(mail, "")
		if err != nil {
			return nil, err
		}
		summary.From, summary.Licence = string(as), licence
		return one(c.Device.Seal(ctx, summary, whole))
	}}, nil
}

// completeHeader returns the address in From, and checks any other sender.
func (c Composer) completeHeader(ctx context.Context, header *letter.Block) (string, error) {
	if header.Count("From") == 0 {
		header.Prepend("From", string(c.Device.Self.Address()))
	}
	from, ok := header.Sender()
	if !ok {
		return "", wire.Denied.Errorf("the From: header must have one address, and nothing that could pass for another; send as %s", c.Device.Self.Address())
	}
	for _, sender := range slices.Concat(header.Mailboxes("Sender"), header.Mailboxes("Resent-From")) {
		if err := c.MaySendAs(ctx, sender.Address); err != nil {
			return "", err
		}
	}
	if header.Count("Message-ID") == 0 {
		header.Prepend("Message-ID", "<"+c.newMessageID()+">")
	}
	if header.Count("Date") == 0 {
		header.Prepend("Date", c.Device.Self.Now().Std().Local().Format(time.RFC1123Z))
	}
	return from.Address, nil
}
