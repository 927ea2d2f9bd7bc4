package compose

import (
	"context"
	"crypto/sha256"
	"io"
	"slices"
	"time"

	"example.org/ums/internal/codec"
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
	// Otherwise that is an error, and nothing sends it but a second try.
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
	var insist device.Insistence
	content := sha256.New()
	mail, err := present.RewriteHeader(letter.CRLF(io.TeeReader(s.Mail, content)), func(header *letter.Block) error {
		insist.Bare = header.Count("Message-ID")+header.Count("Date") == 0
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
	job := Job{to: s.To, envelope: true, returnPath: s.From, seal: func(ctx context.Context, _ bool) ([]replica.Sealed, error) {
		if _, err := device.View(c.Device, func(tx device.Tx) (wire.Nothing, error) { return wire.Nothing{}, checkAnswer(tx, said, s.To) }); err != nil {
			return nil, err
		}
		summary, whole, err := intake.Summarise(mail, "")
		if err != nil {
			return nil, err
		}
		summary.From, summary.Licence = string(as), licence
		message, err := c.Device.Seal(ctx, summary, whole)
		envelope := append(slices.Sorted(slices.Values(s.To)), s.From)
		insist.Content = keys.Sum("submission", content.Sum(nil), codec.Encode(envelope))
		return one(message, err)
	}}
	if !s.Queue {
		job.insist = &insist
	}
	return job, nil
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
