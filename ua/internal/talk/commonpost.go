package talk

import (
	"context"
	"io"
	"maps"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/commons"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/shelf"
)

// maxSigners bounds those of whom an outlook remembers the user's opinion.
const maxSigners = 10000

// signer is what the user's own pins and contacts say of a certificate.
type signer struct {
	trust   people.Trust
	blocked bool
	self    bool
	gateway bool
}

// signers never changes once it has been given out.
type signers map[*keys.Certificate]signer

// meet returns the user's opinion of all who signed some entries.
func (c *Common) meet(ctx context.Context, o *outlook, entries []*commons.Entry) (signers, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	var strangers []*keys.Certificate
	var certificates []keys.Certificate
	var last *commons.Entry
	for _, e := range entries {
		if !e.ForPeople() || last != nil && last.Sender == e.Sender && last.Author == e.Author {
			continue
		}
		last = e
		for _, who := range [...]*keys.Certificate{e.Sender, e.Author} {
			if _, met := o.signers[who]; !met && !slices.Contains(strangers, who) {
				strangers, certificates = append(strangers, who), append(certificates, *who)
			}
		}
	}
	if len(strangers) == 0 {
		return o.signers, nil
	}
	known := maps.Clone(o.signers)
	err := c.Device.Meet(ctx, certificates, func(s device.Tx) {
		for _, who := range strangers {
			known[who] = signer{
				trust: s.Trust(*who), blocked: s.Shuns(*who),
				self:    s.Self.Is(who.Address) && who.Identity.Root == s.Self.Root(),
				gateway: s.Self.IsGateway(*who),
			}
		}
	})
	if err == nil && len(known) <= maxSigners {
		o.signers = known
	} else {
		o.signers = signers{}
	}
	return known, err
}

// admit reports whether an entry is a post that the cache would not have refused, and
// would have shown as new.
func (known signers) admit(e *commons.Entry) bool {
	if !e.ForPeople() || e.Repeat {
		return false
	}
	sender := known[e.Sender]
	return !sender.blocked && sender.trust != people.Forged && known[e.Author].trust != people.Forged
}

// show makes p the post that an admitted entry is to the user.
func (c *Common) show(p *Post, r room, e *commons.Entry, known signers) {
	words, sender := e.Words(wordsOf), known[e.Sender]
	*p = Post{
		ID: e.Item.Entry.Pointer.TISM, In: r.Target.Title.Name, Time: e.Item.Entry.Time.Std(),
		From: e.Author.Address, Trust: known[e.Author].trust, Origin: e.Post.Origin, Own: sender.self, Unread: !sender.self,
		Subject: words.Subject, Text: words.Text, Cut: words.Cut, Attachments: slices.Clone(words.Attachments),
	}
	passedOn := e.Sender.Address != e.Author.Address || e.Sender.Identity.Root != e.Author.Identity.Root
	if e.Post.Origin != "" {
		p.From, p.Trust, passedOn = keys.Address(e.Post.From), people.Unsigned, !sender.self && !sender.gateway
	}
	if passedOn {
		p.Via, p.ViaTrust = e.Sender.Address, sender.trust
	}
	if p.Own {
		p.Status = wire.Delivered
	}
	if e.Post.Parent != "" {
		if parent := c.identified(r, e.Post.Parent); parent != p.ID {
			p.Parent = parent
		}
	}
}

// wordsOf reads a post's body, unless that would have to be fetched.
func wordsOf(e *commons.Entry) commons.Words {
	var p Post
	var body io.Reader = unread{}
	if !e.Item.TISM.Large() {
		body = e.Post.Body(nil)
	}
	p.Fill(e.Post.Summary, body)
	return commons.Words{Subject: p.Subject, Text: p.Text, Cut: p.Cut, Attachments: p.Attachments}
}

// identified returns the message with a Message-ID, or zero. It prefers one in the room.
func (c *Common) identified(r room, identifier string) tism.ID {
	if id, ok := shelf.TextNamed(identifier); ok {
		return id
	}
	for _, link := range slices.Backward(r.links) {
		if seat, err := c.Device.Seat(link.Access); err == nil {
			if id, ok := seat.Identified(identifier); ok {
				return id
			}
		}
	}
	id, err := device.Peek(c.Device, func(s device.Tx) tism.ID { m, _ := s.Identified(identifier, r.Name); return m.ID })
	c.Device.Warn(err)
	return id
}
