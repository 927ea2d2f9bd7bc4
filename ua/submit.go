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

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/intake"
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
	_, _, err := a.licence(ctx, address)
	return err
}

// licence returns the address that a mailbox stands for, and the server's consent
// to the user's sending as that. Both are zero for the user's own.
func (a *Agent) licence(ctx context.Context, mailbox string) (keys.Address, keys.Signature, error) {
	switch _, as, _ := parseMailbox(mailbox); as {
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
	mail, err := rewriteHeader(letter.CRLF(s.Mail), func(header *letter.Block) error {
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

// rewriteHeader returns mail with its header edited, and with no Bcc in it.
func rewriteHeader(mail io.Reader, edit func(*letter.Block) error) (io.Reader, error) {
	header, rest, err := letter.ReadBlock(mail)
	if errors.Is(err, letter.ErrLongHeader) {
		return nil, wire.TooLarge.Wrap(err)
	}
	if err == nil {
		err = edit(header)
	}
	if err == nil && !header.Complete() {
		rest, err = endHeader(rest)
	}
	if err != nil {
		return nil, err
	}
	header.Delete("Bcc")
	header.Delete("Resent-Bcc")
	return io.MultiReader(bytes.NewReader(header.Bytes()), rest), nil
}

func withoutBcc(mail io.Reader) (io.Reader, error) {
	return rewriteHeader(mail, func(*letter.Block) error { return nil })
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
