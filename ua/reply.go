package ua

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/letter"
)

// Reply sends a draft in answer to a message, in its thread, and flags that as
// answered. The answer to a post in a shared target goes there if the user may
// post, and else to its author. Any other goes to whoever signed the message or
// passed it on; only for [Unsigned] mail does a header say where. The draft's own
// recipients get it too.
func (a *Agent) Reply(ctx context.Context, id tism.ID, draft Draft) (Outgoing, error) {
	return a.reply(ctx, id, draft, false)
}

// ReplyAll is Reply with a copy to the others whom the message's header names.
// It warns of, and leaves out, any that is no address.
func (a *Agent) ReplyAll(ctx context.Context, id tism.ID, draft Draft) (Outgoing, error) {
	return a.reply(ctx, id, draft, true)
}

func (a *Agent) reply(ctx context.Context, id tism.ID, draft Draft, all bool) (Outgoing, error) {
	m, original, err := a.header(ctx, id, all)
	if err != nil {
		return Outgoing{}, err
	}
	if m.Trust == Forged || m.ViaTrust == Forged {
		return Outgoing{}, fmt.Errorf("message %.10s is forged, so %s did not send it; use `ums send` to write to them", id, cmp.Or(m.Via, m.From))
	}
	var others []string
	for _, given := range slices.Concat(original.To, original.Cc) {
		mailbox, user, err := address.Parse(given.Address)
		if err == nil && user != a.Address() {
			others = append(others, mailbox)
		} else if all {
			a.device.Warn(err)
		}
	}
	var in string
	var posted bool
	if _, err := peek(a, func(s session) bool { in, posted = s.answerIn(id); return posted }); err != nil {
		return Outgoing{}, err
	}
	if posted && m.Trust != Unsigned {
		m.Via = "" // A moderator is not who is being answered.
	}
	to := []string{string(cmp.Or(m.Via, m.As, m.From))}
	if in != "" {
		to = []string{in}
	} else if m.Trust == Unsigned && m.Via == "" {
		if to = answerTo(original); len(to) == 0 {
			return Outgoing{}, fmt.Errorf("message %.10s does not say whom it is from; use `ums send`", id)
		}
	}
	if in == "" && (len(m.To) > 0 || m.Folder == Sent) && len(others) > 0 {
		to, others = others, nil // The user follows up their own message.
	}
	if draft.To = slices.Concat(to, draft.To); all {
		draft.Cc = slices.Concat(slices.DeleteFunc(others, func(o string) bool { return slices.Contains(draft.To, o) }), draft.Cc)
	}
	header := letter.Reply(original)
	header.Subject = cmp.Or(draft.Subject, header.Subject)
	sent, err := a.sendLetter(ctx, draft, header)
	if err == nil {
		a.device.Warn(errors.Join(a.SetFlag(Answered, true, id), a.SetFlag(Seen, true, id)))
	}
	return sent, err
}

// answerIn reports whether a message is a post in a shared target, and names the
// target if the user can answer there.
func (s session) answerIn(id tism.ID) (name string, posted bool) {
	m, _ := s.Message(id)
	t, posted := s.Conversation(m)
	if !posted {
		return "", false
	}
	name = t.ID.String()
	if current, err := s.findTarget(t.Title.Name); err == nil {
		t, name = current, current.Title.Name
	}
	if charter, known := s.Charter(t.ID); !t.Posts() || known && charter.Policy.Phase != target.Open && (!s.PresentTitle(t).Rotating || s.Dismissed(t.ID)) {
		return "", true
	}
	return name, true
}

// answerTo returns where a header asks for answers to go (RFC 5322 section 3.6.2).
func answerTo(header letter.Header) (to []string) {
	asked := header.ReplyTo
	if len(asked) == 0 {
		asked = header.From
	}
	for _, given := range asked {
		if mailbox, _, err := address.Parse(given.Address); err == nil {
			to = append(to, mailbox)
		}
	}
	return to
}

var errEnough = errors.New("the header is all that is wanted")

// header returns a message's header. Unless the whole is needed, the head stands
// in for that of a large message that this device has not fetched.
func (a *Agent) header(ctx context.Context, id tism.ID, whole bool) (Message, letter.Header, error) {
	message, err := a.sealedMessage(id)
	if err != nil {
		return Message{}, letter.Header{}, err
	}
	m, err := a.Message(id)
	header := letter.Header{Subject: message.Summary.Subject, MessageID: message.Summary.MessageID, InReplyTo: message.Summary.Parent}
	if m.Type != tism.Mail {
		header.MessageID = cmp.Or(header.MessageID, present.MessageID(id))
	}
	if err != nil || m.Type != tism.Mail || !whole && len(m.To) == 0 && m.Trust != Unsigned && message.TISM.Large() && !a.device.Bodies.Has(id) {
		return m, header, err
	}
	err = a.Read(ctx, id, letter.Visitor{Header: func(h letter.Header) error {
		header = h
		return errEnough
	}})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return m, header, err
}

// Forward passes a message on. A draft with nothing but recipients posts the
// message itself: nothing is uploaded again, and they see its author's signature
// and who passed it on. Any other is a new message with the original attached, as
// is one that some recipient gets as internet mail, or that was imported or saved.
func (a *Agent) Forward(ctx context.Context, id tism.ID, draft Draft) (Outgoing, error) {
	return a.sendOne(ctx, a.to(slices.Concat(draft.To, draft.Cc, draft.Bcc)), func(internet bool) (replica.Sealed, error) {
		m, err := a.sealedMessage(id)
		if err != nil {
			return m, err
		}
		// What a mail client has saved may name blind recipients.
		filed := m.Summary.Origin == tism.Filed
		if !internet && !filed && draft.Text == nil && draft.Subject == "" && len(draft.Attachments) == 0 {
			return m, nil
		}
		_, original, err := a.header(ctx, id, true)
		if err != nil {
			return replica.Sealed{}, err
		}
		attached := letter.Attachment{Name: "forwarded.eml", MediaType: string(tism.Mail), Open: func() (io.ReadCloser, error) {
			mail, err := a.mail(ctx, id)
			if err == nil && filed {
				mail, err = present.WithoutBcc(mail)
			}
			return io.NopCloser(mail), err
		}}
		draft.Attachments = append(slices.Clone(draft.Attachments), attached)
		header := letter.Forward(original)
		header.Subject = cmp.Or(draft.Subject, header.Subject)
		return a.sealDraft(ctx, draft, header)
	})
}
