package thread

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/letter"
)

// MaxLetters bounds a thread.
const MaxLetters = 1000

// Mail is a message of a thread on this device.
type Mail struct {
	Exchange
	// Shared is [Sift]'s word on it.
	Shared bool
	// Blind is set if its very bytes may name a blind copy, so that only a copy
	// without that can be shared.
	Blind bool
}

// Find returns the thread that a message is in, and the people that its shared
// messages show. It looks in all folders but Drafts, Junk, Trash and Refused.
func Find(ctx context.Context, d *device.Device, id tism.ID) (mail []Mail, people []string, _ error) {
	all, err := letters(d, id)
	if err != nil {
		return nil, nil, err
	}
	found := Around(id, all)
	if len(found) == 0 {
		return nil, nil, wire.NotFound.Errorf("%.10s is not mail that you have sent or received, or is in drafts, junk or trash; move it out first", id)
	}
	exchanges := make([]Exchange, len(found))
	for i, l := range found {
		m, err := read(ctx, d, l)
		if err != nil {
			return nil, nil, err
		}
		mail, exchanges[i] = append(mail, m), m.Exchange
	}
	shared, people := Sift(exchanges)
	for i := range mail {
		mail[i].Shared = shared[i]
	}
	return mail, people, nil
}

// letters returns those that are tied to a message.
func letters(d *device.Device, id tism.ID) ([]Letter, error) {
	passes := func(m shelf.Message) bool { return m.Beyond(shelf.Drafts, shelf.Junk, shelf.Trash, shelf.Refused) }
	return device.View(d, func(s device.Tx) (all []Letter, _ error) {
		start, err := s.Message(id)
		if err != nil || !passes(start) {
			return nil, err
		}
		tied, whole := s.Thread(start, passes, MaxLetters-1)
		if !whole {
			return nil, wire.TooLarge.Errorf("the thread has more than the limit of %d messages", MaxLetters)
		}
		for _, m := range tied {
			// A mail client is shown the second name, and answers to it.
			name := cmp.Or(m.Head.MessageID, present.MessageID(m.ID))
			all = append(all, Letter{m.ID, name, m.Head.Parent, m.Posted, m.Head.Origin != ""})
		}
		return all, nil
	})
}

// read goes by the header alone, and never by the user's own list of a message's
// recipients, which has the blind ones too.
func read(ctx context.Context, d *device.Device, l Letter) (Mail, error) {
	m, err := reading.Find(d, l.ID)
	if err != nil {
		return Mail{}, err
	}
	body := m.BodyAt(ctx, d)
	mail := Mail{Exchange: Exchange{Letter: l, From: spelled(m.Head.From)}}
	if !l.Unsigned {
		mail.From = spelled(string(m.Head.Author.Address), string(m.Trace.As))
	}
	if mail.Own = slices.ContainsFunc(mail.From, func(from string) bool { return d.Self.Is(keys.Address(from)) }); m.Head.Type != tism.Mail {
		return mail, nil
	}
	header, _, err := letter.ReadBlock(body)
	if err != nil {
		return mail, err
	}
	for _, to := range slices.Concat(header.Mailboxes("To"), header.Mailboxes("Cc")) {
		mail.To = append(mail.To, spelled(to.Address)...)
	}
	mail.Blind = !header.Complete() || slices.ContainsFunc(blindFields, func(name string) bool { return header.Count(name) > 0 })
	return mail, nil
}

// blindFields can name those whom To and Cc do not (RFC 5322 section 3.6.3, RFC 2076 section 3.4).
var blindFields = []string{"Bcc", "Resent-Bcc", "Apparently-To"}

// spelled returns those of the texts that are addresses, each in its one spelling.
func spelled(texts ...string) (all []string) {
	for _, text := range texts {
		if mailbox, user, err := address.Parse(text); err == nil {
			all = append(all, cmp.Or(string(user), strings.ToLower(mailbox)))
		}
	}
	return all
}
