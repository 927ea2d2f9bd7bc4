package ua

import (
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/outbox"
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
	_, user, _ := parseMailbox(address)
	if user == a.Address() {
		return nil
	}
	terms, err := wire.Postage.Call(ctx, a.device.Home, wire.Nothing{})
	if err == nil && !slices.Contains(terms.Addresses, user) {
		err = wire.Denied.Errorf("%.80q is not an address of yours; send as %s", address, a.Address())
	}
	return err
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
	header, rest, err := letter.ReadBlock(letter.CRLF(s.Mail))
	if errors.Is(err, letter.ErrLongHeader) {
		err = wire.TooLarge.Wrap(err)
	}
	if err == nil {
		err = a.completeHeader(ctx, header)
	}
	if err != nil {
		return Outgoing{}, err
	}
	if !header.Complete() {
		if rest, err = endHeader(rest); err != nil {
			return Outgoing{}, err
		}
	}
	mail := io.MultiReader(bytes.NewReader(header.Bytes()), rest)
	return a.sendOne(ctx, sending{to: s.To, envelope: true, returnPath: s.From, insist: !s.Queue}, func(bool) (replica.Sealed, error) {
		return a.sealMail(ctx, mail, "")
	})
}

func (a *Agent) completeHeader(ctx context.Context, header *letter.Block) error {
	if header.Count("From") == 0 {
		header.Prepend("From", string(a.Address()))
	}
	from, ok := header.Sender()
	if !ok {
		return wire.Denied.Errorf("the From: header must have one address, and nothing that could pass for another; send as %s", a.Address())
	}
	for _, sender := range slices.Concat([]letter.Mailbox{from}, header.Mailboxes("Sender"), header.Mailboxes("Resent-From")) {
		if err := a.MaySendAs(ctx, sender.Address); err != nil {
			return err
		}
	}
	header.Delete("Bcc")
	header.Delete("Resent-Bcc")
	if header.Count("Message-ID") == 0 {
		header.Prepend("Message-ID", "<"+a.newMessageID()+">")
	}
	if header.Count("Date") == 0 {
		header.Prepend("Date", a.self.Now().Std().Local().Format(time.RFC1123Z))
	}
	return nil
}

var strayBcc = regexp.MustCompile(`(?im)^(resent-)?bcc[ \t]*:`)

// endHeader makes text of all that follows a header's first faulty line, so that
// no reader finds a field there which was not checked.
func endHeader(rest io.Reader) (io.Reader, error) {
	start, err := io.ReadAll(io.LimitReader(rest, 1<<20))
	if lines, _, _ := bytes.Cut(start, []byte("\r\n\r\n")); err == nil && strayBcc.Match(lines) {
		err = wire.Invalid.Errorf("the header has a line that is no field, and a Bcc: after it, which everyone would see")
	}
	return io.MultiReader(strings.NewReader("\r\n"), bytes.NewReader(start), rest), err
}
