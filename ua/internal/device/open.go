package device

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"example.org/ums/internal/parallel"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/roster"
	"example.org/ums/ua/internal/shelf"
)

// opening is an item on its way from the feed into a folder.
type opening struct {
	replica.Aside
	// forged is set if the item is not signed for its target, which only a
	// faulty server would pass on. Otherwise post or err says what is in it.
	forged bool
	post   target.Post
	err    error
	fit    shelf.Fit
	// trail is set if the post is the letter of someone who has moved.
	trail people.Trail
}

// openAll opens what has been set aside. The state log goes first, since it has
// the keys of the other targets and what other devices decided about their mail.
func (d *Device) openAll(ctx context.Context) error {
	select {
	case d.opening <- struct{}{}:
		defer func() { <-d.opening }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if self := d.Self; !self.SendOnly() {
		issuers := d.ownIssuer()
		if err := d.openTargets(ctx, []replica.Held{{Access: self.StateLog, Home: self.Domain()}}, issuers); err != nil {
			return err
		}
		// What is opened may bring a successor's keys, or let in what waited for a final list.
		for more := true; more; {
			var others []replica.Held
			err := d.Apply(func(s Tx) {
				s.Hide(func(removal target.Entry) { s.Rescue(removal, d.Bodies.Has) })
				s.Review()
				s.DropUndueAlerts()
				s.RenewContacts()
				roster.Tx{Tx: s}.Settle()
				others = s.WithUnopened()
			})
			if more = len(others) > 0; err == nil {
				err = d.openTargets(ctx, others, issuers)
			}
			if err != nil {
				return err
			}
		}
	}
	for more := true; more; {
		if err := d.Apply(func(s Tx) { more = s.ReadReports() }); err != nil {
			return err
		}
	}
	return nil
}

// openTargets goes by time across the targets, so that mail is numbered in that
// order. It does its cryptography, and asks its questions, outside transactions:
// of many items, it opens one batch while the one before is filed.
func (d *Device) openTargets(ctx context.Context, targets []replica.Held, issuers people.Issuers) error {
	if len(targets) == 0 {
		return ctx.Err()
	}
	var filing errgroup.Group
	unopened := func(after *target.Header) ([]replica.Aside, error) {
		return Peek(d, func(s Tx) []replica.Aside { return s.Unopened(targets, after) })
	}
	aside, err := unopened(nil)
	for len(aside) > 0 && err == nil && ctx.Err() == nil {
		batch, trouble := d.openSome(ctx, aside, issuers)
		if err := cmp.Or(filing.Wait(), trouble); err != nil {
			return err
		}
		known := maps.Clone(issuers)
		file := func() error {
			return d.Apply(func(s Tx) {
				d.takeOpened(s, slices.DeleteFunc(batch, func(o opening) bool { return !s.Claim(o.Item) }), known)
			})
		}
		if len(aside) == wire.MaxItems {
			if aside, err = unopened(&aside[len(aside)-1].Item.Entry.Header); len(aside) > 0 {
				filing.Go(file)
				continue
			}
		}
		if err = cmp.Or(err, file()); err == nil {
			aside, err = unopened(nil)
		}
	}
	return cmp.Or(filing.Wait(), err, ctx.Err())
}

func (d *Device) ownIssuer() people.Issuers {
	return people.Issuers{d.Self.Domain(): {Keys: []keys.Public{d.Self.Agent.Key}, Near: true}}
}

// openSome opens items, and adds the domains of their signers to issuers.
func (d *Device) openSome(ctx context.Context, items []replica.Aside, issuers people.Issuers) ([]opening, error) {
	batch := make([]opening, len(items))
	parallel.Each(len(items), func(i int) { batch[i] = d.open(items[i]) })
	var domains []keys.Domain
	var trails []*people.Trail
	for i, o := range batch {
		if o.trail != nil && o.err == nil {
			trails = append(trails, &batch[i].trail)
		}
		if o.Item.TISM != nil && o.err == nil {
			domains = append(domains, o.post.Author.Address.Domain(), o.post.Sender.Address.Domain())
			domains = append(domains, o.trail.Domains()...)
		}
	}
	if err := d.askIssuers(ctx, domains, issuers); err != nil {
		return nil, err
	}
	return batch, d.DropDisputed(ctx, trails...)
}

func (d *Device) open(aside replica.Aside) opening {
	o, t, item := opening{Aside: aside}, aside.In, aside.Item
	if item.TISM != nil {
		if o.post, o.err = d.openPost(t, item); o.err == nil && o.post.Type == people.MoveLetter {
			o.trail, o.err = shelf.TrailIn(item, o.post)
		}
		if o.err == nil {
			o.fit = fitOf(o)
			return o
		}
	}
	o.forged = item.Verify(t.ID, &t.Descriptor) != nil
	return o
}

// openPost checks every signature, unless another account here has just done so.
func (d *Device) openPost(t replica.Held, item target.Item) (target.Post, error) {
	if c := d.config.Commons; c != nil && t.Shared() {
		return c.Open(t.Access, item)
	}
	post, err := t.Open(item)
	if err == nil {
		err = d.checkCertificates(post.Author, post.Sender)
	}
	return post, err
}

// checkCertificates verifies each certificate only the first time that it is met.
func (d *Device) checkCertificates(certificates ...keys.Certificate) error {
	const remembered = 10000
	verify := keys.Certificate.Verify
	if c := d.config.Commons; c != nil {
		verify = c.Verify
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, c := range certificates {
		if d.checked[c] {
			continue
		}
		if err := verify(c); err != nil {
			return err
		}
		if len(d.checked) == remembered {
			clear(d.checked)
		}
		d.checked[c] = true
	}
	return nil
}

// askIssuers adds to known what the agent remembers of the domains not yet in it.
func (d *Device) askIssuers(ctx context.Context, domains []keys.Domain, known people.Issuers) error {
	slices.Sort(domains)
	domains = slices.DeleteFunc(slices.Compact(domains), func(d keys.Domain) bool { _, ok := known[d]; return ok })
	for some := range slices.Chunk(domains, wire.MaxItems) {
		answers, err := wire.Issuers.Call(ctx, d.Home, some)
		if err != nil {
			return err
		}
		for i, answer := range answers[:min(len(answers), len(some))] {
			known[some[i]] = answer
		}
	}
	return nil
}

// LearnIssuers asks the agent for the keys of some domains, and keeps them.
func (d *Device) LearnIssuers(ctx context.Context, domains []keys.Domain) error {
	issuers := d.ownIssuer()
	if err := d.askIssuers(ctx, domains, issuers); err != nil {
		return err
	}
	return d.Apply(func(s Tx) { s.LearnIssuers(issuers) })
}

func (d *Device) takeOpened(s Tx, batch []opening, issuers people.Issuers) {
	if len(batch) > 0 {
		s.LearnIssuers(issuers)
	}
	spent := map[*target.Access][]target.EntryID{}
	for _, o := range batch {
		switch {
		case o.forged, roster.Tx{Tx: s}.Withhold(o.In, o.Item):
		case o.Item.TISM == nil:
			if o.In.Owns() {
				s.Rescue(o.Item.Entry, d.Bodies.Has)
			}
			s.Enter(o.Item)
		case o.err != nil:
			s.Refuse(o.Item, o.err)
		case o.In.Access == s.Self.StateLog:
			if err := s.MergeRecord(o.Item, o.post); err != nil {
				s.Refuse(o.Item, err)
			}
		case o.trail != nil:
			if s.TakeTrail(shelf.Arrival{In: o.In, Item: o.Item, Post: o.post}, o.trail) {
				spent[o.In.Access] = append(spent[o.In.Access], o.Item.Entry.ID())
			}
		case roster.Concerns(o.post.Type):
			if (roster.Tx{Tx: s}).Take(shelf.Arrival{In: o.In, Item: o.Item, Post: o.post}) {
				spent[o.In.Access] = append(spent[o.In.Access], o.Item.Entry.ID())
			}
		case s.Receive(shelf.Arrival{In: o.In, Item: o.Item, Post: o.post, Fit: o.fit, Near: issuers[o.post.Sender.Address.Domain()].Near}):
			spent[o.In.Access] = append(spent[o.In.Access], o.Item.Entry.ID())
		}
	}
	// A large sync logs its filing as it goes, a record at a time.
	if len(batch) >= wire.MaxItems/2 {
		s.LogState()
	}
	for access, entries := range spent {
		s.Remove(access, entries)
	}
}
