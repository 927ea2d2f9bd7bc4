package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/letter"
)

// Original is a message that is being answered, as a listing shows it.
type Original struct {
	ID              tism.ID
	From, As, Via   keys.Address
	Trust, ViaTrust people.Trust
	// Alias is the one by which it came, if any.
	Alias keys.Address
	// Addressed says that it has recipients of the user's choosing, and InSent
	// that it is filed there.
	Addressed, InSent bool
	// In, if set, is the target in which the user has chosen to answer.
	In string
}

// Reply is the job of answering a message and, with all, the others whom it names.
func (c Composer) Reply(ctx context.Context, m Original, draft Draft, all bool) (Job, error) {
	id := m.ID
	original, err := c.header(ctx, id, all || m.Addressed || m.Trust == people.Unsigned)
	if err != nil {
		return Job{}, err
	}
	if m.Trust == people.Forged || m.ViaTrust == people.Forged {
		return Job{}, fmt.Errorf("message %.10s is forged, so %s did not send it; use `ums send` to write to them", id, cmp.Or(m.Via, m.From))
	}
	var others []string
	for _, given := range slices.Concat(original.To, original.Cc) {
		mailbox, user, err := address.Parse(given.Address)
		if err == nil && !c.Device.Self.Is(user) {
			others = append(others, mailbox)
		} else if all && !address.IsReserved(given.Address) {
			c.Device.Warn(err)
		}
	}
	in, posted := m.In, true
	if in != "" {
		if _, err := device.View(c.Device, func(s device.Tx) (wire.Nothing, error) { return wire.Nothing{}, c.checkPosted(s, id, in) }); err != nil {
			return Job{}, err
		}
	} else {
		var also string
		if _, err := device.Peek(c.Device, func(s device.Tx) bool {
			in, posted = c.answerIn(s, id)
			also = alsoIn(s, id)
			return posted
		}); err != nil {
			return Job{}, err
		}
		if !posted && also != "" {
			c.Device.Warn(fmt.Errorf("%.10s is private mail, and so is the answer; to answer its copy in %q, give --in", id, also))
		}
	}
	if posted { // It is known by the identifier that every client is shown.
		original.MessageID = present.IDOf(id, tism.Summary{Type: tism.Mail, MessageID: original.MessageID})
	}
	if (posted || m.Alias != "") && m.Trust != people.Unsigned {
		m.Via = "" // A moderator is not who is being answered.
	}
	to := []string{string(cmp.Or(m.Via, m.As, m.From))}
	switch {
	case in != "":
		to = []string{in}
	case m.From.Domain() == address.WatchDomain:
		return Job{}, errAlert
	case m.From.Domain() == address.HookDomain:
		return Job{}, fmt.Errorf("message %.10s came by a webhook, which takes no answers; use `ums send`", id)
	case m.Trust == people.Unsigned && (m.Via == "" || !posted && present.IsGateway(m.Via)):
		if to = answerTo(original); len(to) == 0 {
			return Job{}, fmt.Errorf("message %.10s does not say whom it is from; use `ums send`", id)
		}
	}
	if in == "" && (m.Addressed || m.InSent) && len(others) > 0 {
		to, others = others, nil // The user follows up their own message.
	}
	if err := c.follow(to, others); err != nil {
		return Job{}, err
	}
	if draft.To = slices.Concat(to, draft.To); all {
		draft.Cc = slices.Concat(slices.DeleteFunc(others, func(o string) bool { return slices.Contains(draft.To, o) }), draft.Cc)
	}
	header := letter.Reply(original)
	header.Subject = cmp.Or(draft.Subject, header.Subject)
	return c.letter(draft, header), nil
}

// follow puts the present address of anyone who has moved in the place of a former one.
func (c Composer) follow(lists ...[]string) error {
	_, err := device.Peek(c.Device, func(s device.Tx) wire.Nothing {
		for _, list := range lists {
			for i, text := range list {
				list[i] = string(s.Present(keys.Address(text)))
			}
		}
		return wire.Nothing{}
	})
	return err
}

// answerIn reports whether a message is a post in a shared target, and names the
// target if the user can answer there.
func (c Composer) answerIn(s device.Tx, id tism.ID) (name string, posted bool) {
	m, _ := s.Message(id)
	t, posted := s.Conversation(m)
	if !posted {
		return "", false
	}
	name = t.ID.String()
	if current, err := c.FindTarget(s, t.Title.Name); err == nil {
		t, name = current, current.Title.Name
	}
	if mayPost(s, t) != nil {
		return "", true
	}
	return name, true
}

// checkPosted fails unless a message is in a target, or on its way there. An answer
// anywhere else would give away its subject.
func (c Composer) checkPosted(s device.Tx, id tism.ID, name string) error {
	t, err := c.FindTarget(s, name)
	if err != nil {
		return err
	}
	there := func(l replica.Listing) bool { head, ok := s.Head(l.Target); return ok && head.ID == t.ID }
	if m, _ := s.Message(id); !slices.Contains(m.Recipients, t.Title.Name) && !slices.ContainsFunc(s.Listings(id), there) {
		return wire.Invalid.Errorf("%.10s is not a post in %q; `ums forward` puts it there", id, t.Title.Name)
	}
	return nil
}

// alsoIn names a target where a message is posted and the user could answer it.
func alsoIn(s device.Tx, id tism.ID) string {
	for _, l := range s.Listings(id) {
		if t, ok := s.Head(l.Target); ok && t.Shared() && t.Posts() {
			return t.Title.Name
		}
	}
	return ""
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
func (c Composer) header(ctx context.Context, id tism.ID, whole bool) (letter.Header, error) {
	message, err := reading.Sealed(c.Device, id)
	if err == nil {
		_, err = device.View(c.Device, func(s device.Tx) (shelf.Message, error) { return reading.Kept(s, id) })
	}
	if err != nil {
		return letter.Header{}, err
	}
	header := letter.Header{Subject: message.Summary.Subject, MessageID: message.Summary.MessageID, InReplyTo: message.Summary.Parent}
	if message.Summary.Type != tism.Mail {
		header.Subject, header.MessageID = present.SubjectOf(message.Summary), present.MessageID(id)
		return header, nil
	}
	if !whole && message.TISM.Large() && !c.Device.Bodies.Has(id) {
		return header, nil
	}
	err = reading.Read(ctx, c.Device, id, letter.Visitor{Header: func(h letter.Header) error {
		header = h
		return errEnough
	}})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return header, err
}
