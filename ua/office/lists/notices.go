package lists

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/letter"
)

// notice is mail from a list itself. It has nobody's words in it but addresses, so
// nobody can use it to carry a message.
type notice struct{ from, to, subject, text string }

func (m *Manager) write(n notice, work wire.Work) (keys.Hash, io.Reader, error) {
	list := work.List.Address
	mark := m.mark(list, codec.Text(codec.Encode(work.Task)))
	header := letter.Header{
		From: []letter.Mailbox{{Name: "The list " + string(list.Name()), Address: n.from}}, To: []letter.Mailbox{{Address: n.to}},
		Subject: n.subject, Date: work.Task.Time.Std(), MessageID: codec.Text(mark[:16]) + "@" + string(list.Domain()),
	}
	var mail bytes.Buffer
	if _, err := (letter.Draft{Header: header, Text: strings.NewReader(n.text)}).WriteTo(&mail); err != nil {
		return mark, nil, err
	}
	whole, err := present.RewriteHeader(&mail, func(h *letter.Block) error {
		h.Append("Auto-Submitted", "auto-generated") // RFC 3834 section 5
		return nil
	})
	return mark, whole, err
}

func (m *Manager) sendNotice(ctx context.Context, work wire.Work) (wire.Done, error) {
	if len(work.Subscribers) == 0 {
		return wire.Done{}, nil
	}
	compose := m.welcome
	if work.Task.Errand == wire.SendRequest {
		compose = m.request
	}
	_, mail, err := m.write(compose(work.List, work.Subscribers[0]), work)
	if err != nil {
		return wire.Done{}, err
	}
	parcel, err := m.Porter.Seal(ctx, mail, tism.Internet)
	if err != nil {
		return wire.Done{}, err
	}
	defer parcel.Close()
	return m.copies(work, parcel.TISM, parcel.Key)
}

func (m *Manager) request(list wire.List, s wire.Subscriber) notice {
	confirm := m.personal(list.Address, Confirm, s)
	text := fmt.Sprintf("Someone has asked for %s\nto be put on the mailing list %s.\n\nTo agree, reply to this message", s.Address, list.Address)
	if m.Site != "" {
		text += ", or open this page:\n\n" + m.Site + confirm.Path() + "\n\n"
	} else {
		text += ".\n\n"
	}
	if !s.Approved && !list.Rules.OpenToAll {
		text += "The list's owner then decides whether to take you on.\n\n"
	}
	text += fmt.Sprintf("Otherwise do nothing. The request lapses in %.0f days.\n", wire.ConfirmWithin.Hours()/24)
	return notice{confirm.String(), s.Address, "Confirm your subscription to " + string(list.Address), text}
}

func (m *Manager) welcome(list wire.List, s wire.Subscriber) notice {
	toOwner := Address{List: list.Address, Command: owner}.String()
	text := fmt.Sprintf("%s now gets the posts of %s.\n\nTo post, write to %[2]s\nTo leave, write to %s\nTo reach its owner, write to %s\n",
		s.Address, list.Address, Address{List: list.Address, Command: Unsubscribe}, toOwner)
	return notice{toOwner, s.Address, "Welcome to " + string(list.Address), text}
}

func (m *Manager) tellOwner(ctx context.Context, work wire.Work) error {
	list, user := work.List.Address, work.List.Owner.At(m.Porter.Home)
	n := notice{from: string(m.Porter.Speaker.Certificate.Address), to: string(user)}
	switch {
	case work.Task.Errand == wire.TellHeld && work.List.Held > 0:
		n.subject = fmt.Sprintf("Mail to %s waits for you", list)
		n.text = fmt.Sprintf("To see it, run:\n\n    ums list held %s\n\nYou will be told again only after you have dealt with all of it.\n", quoted(string(list)))
	case len(work.Subscribers) == 0:
		return nil
	case work.Task.Errand == wire.TellWaiting:
		s := work.Subscribers[0]
		n.subject = fmt.Sprintf("%s asks to subscribe to %s", s.Address, list)
		n.text = fmt.Sprintf("They have confirmed the address. To let them have all posts from now on, run:\n\n    ums list add -- %s %s\n", quoted(string(list)), quoted(s.Address))
	default:
		s := work.Subscribers[0]
		n.subject = fmt.Sprintf("%s is suspended from %s", s.Address, list)
		n.text = fmt.Sprintf("%d posts have bounced, the last with the status %s. To ask them to confirm again, run:\n\n    ums list add -- %s %s\n", s.Bounces, s.Status, quoted(string(list)), quoted(s.Address))
	}
	mark, mail, err := m.write(n, work)
	if err == nil {
		err = m.Tell(ctx, user, mark, mail)
	}
	if errors.Is(err, wire.Full) {
		return nil // Posts must not wait behind a reminder.
	}
	return err
}

// quoted makes an address safe to paste into a shell.
func quoted(address string) string {
	if !strings.ContainsAny(address, `#$&'*?^{|}~`) {
		return address
	}
	return "'" + strings.ReplaceAll(address, "'", `'\''`) + "'"
}
