package talk

import (
	"context"
	"io"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/transcript"
)

// Cache is the [Source] of what a device has synced.
type Cache struct{ Device *device.Device }

// found is a post whose body has yet to be read, outside the transaction.
type found struct {
	Post
	summary tism.Summary
	key     tism.Key
	body    *tism.TISM
}

// lookUp finds a message in a conversation.
func lookUp(s device.Tx, in Venue, id tism.ID) (found, bool) {
	m, _ := s.Message(id)
	line, listed := transcript.Find(m.Lines, in.Name)
	part, _ := m.Part(in.Name)
	body, kept := s.TISM(id)
	if !listed || !kept {
		return found{}, false
	}
	m = part.Seen(m)
	p := Post{ID: id, In: in.String(), Time: line.Time.Std(), From: m.Head.Author.Address, Trust: s.TrustIn(m), Unread: line.Unread}
	p.Origin, p.Carriage = m.Head.Origin, s.CarriageOf(m)
	if p.Trust == people.Unsigned {
		p.From = keys.Address(m.Head.From)
	}
	if m.IsAlert() {
		p.Trust = people.Verified
	}
	if via, ok := s.Via(m); ok {
		p.Via, p.ViaTrust = via.Address, s.Trust(via)
	}
	if p.Own, p.Parent = s.PostedBySelf(m, part), parentOf(s, in, id, m.Head.Summary); p.Own {
		p.Status, p.Reason = statusOf(s, in, id)
	}
	return found{p, m.Head.Summary, m.Key, body}, true
}

func parentOf(s device.Tx, in Venue, id tism.ID, summary tism.Summary) tism.ID {
	if summary.Parent != "" {
		if parent, ok := s.Identified(summary.Parent, in.Name); ok && parent.ID != id {
			return parent.ID
		}
	}
	return tism.ID{}
}

// deliveryTo returns the latest of a message to a conversation.
func deliveryTo(s device.Tx, in Venue, id tism.ID) (last outbox.Delivery, ok bool) {
	for _, d := range s.Deliveries(id) {
		if d.Shown() && s.PresentName(d.Conversation()) == in.Name {
			last, ok = d, true
		}
	}
	return last, ok
}

func statusOf(s device.Tx, in Venue, id tism.ID) (wire.Status, error) {
	d, _ := deliveryTo(s, in, id)
	if d.Reason != nil {
		return d.Status, d.Reason
	}
	return d.Status, nil
}

// skimmed is how much of a large body is read for a page or an event.
const skimmed = tism.ChunkSize

// skim completes a post without the network. Of a large body it reads the start, if
// that is at hand.
func (c Cache) skim(ctx context.Context, f found) Post {
	var body io.Reader = f.body.BodyAt(f.key, c.Device.Chunks(ctx, f.ID, f.body))
	if f.body.Large() && !c.Device.Bodies.Has(f.ID) {
		body = unread{}
	} else if f.body.Size > skimmed {
		body = io.MultiReader(io.LimitReader(body, skimmed), unread{})
	}
	f.Fill(f.summary, body)
	return f.Post
}

// Whole returns one post, and reads all of its body, which it fetches if need be.
func (c Cache) Whole(ctx context.Context, name string, id tism.ID) (Post, error) {
	f, err := device.ViewFull(c.Device, func(s device.Tx) (found, error) {
		in, err := Find(s, name)
		if err != nil {
			return found{}, err
		}
		if f, ok := lookUp(s, in, id); ok {
			return f, nil
		}
		return found{}, shelf.NoSuchMessage(id.String())
	})
	if err == nil {
		err = c.Device.Fetch(ctx, id, f.body)
	}
	if err != nil {
		return Post{}, err
	}
	f.Fill(f.summary, f.body.BodyAt(f.key, c.Device.Chunks(ctx, id, f.body)))
	return f.Post, ctx.Err()
}

// Page implements [Source].
func (c Cache) Page(ctx context.Context, in Venue, w transcript.Window) (page []Post, _ error) {
	all, err := device.Peek(c.Device, func(s device.Tx) (all []found) {
		for _, point := range s.Transcript().Page(in.Name, w) {
			if f, ok := lookUp(s, in, point.Message); ok {
				all = append(all, f)
			}
		}
		return all
	})
	for _, f := range all {
		page = append(page, c.skim(ctx, f))
	}
	return page, err
}

// Now implements [Source].
func (c Cache) Now(context.Context) (Mark, error) {
	return device.Peek(c.Device, func(s device.Tx) Mark { return Mark(s.LastNumber()) })
}

// Changed implements [Source].
func (c Cache) Changed() <-chan struct{} { return c.Device.Changed() }

// After implements [Source].
func (c Cache) After(ctx context.Context, since Mark) (events []Event, next Mark, _ error) {
	const step = 256
	type heard struct {
		Event
		found
	}
	all, err := device.Peek(c.Device, func(s device.Tx) (all []heard) {
		next = since
		known := directory{Tx: s}
		for key, news := range s.Transcript().NewsAfter(kv.Key(since), step) {
			next = Mark(key)
			if in, ok := known.find(news.In); ok {
				if e, f, ok := eventOf(s, in, news); ok {
					all = append(all, heard{e, f})
				}
			}
		}
		return all
	})
	if err != nil {
		return nil, since, err
	}
	for _, h := range all {
		if h.body != nil {
			h.Event.Post = c.skim(ctx, h.found)
		}
		events = append(events, h.Event)
		if invited, ok := invitationIn(h.Event); ok {
			events = append(events, invited)
		}
	}
	return events, next, nil
}

// eventOf returns the event for some news, with the post to be read into it, if any.
func eventOf(s device.Tx, in Venue, news transcript.News) (e Event, f found, ok bool) {
	e = Event{In: in.String(), Post: Post{ID: news.Message, In: in.String()}}
	switch news.Kind {
	case transcript.Posted:
		e.Kind = Posted
		f, ok = lookUp(s, in, news.Message)
	case transcript.Withdrawn:
		e.Kind, ok = Withdrawn, true
	case transcript.Requested:
		m, err := s.Message(news.Message)
		e, ok = Event{Kind: Requested, Who: keys.Address(news.In)}, err == nil && m.In(shelf.Requests)
	case transcript.Settled:
		var d outbox.Delivery
		d, ok = deliveryTo(s, in, news.Message)
		e.Kind, e.Post = Settled, outgoing(s, in, d)
	}
	return e, f, ok
}

// directory finds venues by name, and reads the targets once if it must.
type directory struct {
	device.Tx
	targets map[transcript.Name]Venue
}

func (d *directory) find(name transcript.Name) (Venue, bool) {
	if name.Personal() {
		return Venue{Name: name}, true
	}
	if d.targets == nil {
		d.targets = map[transcript.Name]Venue{}
		for _, v := range venues(d.Tx) {
			d.targets[v.Name] = v
		}
	}
	v, ok := d.targets[name]
	return v, ok
}
