package ua

import (
	"context"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
)

// opening is an item on its way from the feed into a folder.
type opening struct {
	item target.Item
	// forged is set if the item is not signed for its target, which only a
	// faulty server would pass on. Otherwise post or err says what is in it.
	forged bool
	post   target.Post
	err    error
}

// openAll opens what has been set aside. The state log goes first, since it has
// the keys of the other targets and what other devices decided about their mail.
func (a *Agent) openAll(ctx context.Context) error {
	if self := a.self; !self.SendOnly() {
		issuers := people.Issuers{self.Domain(): {Keys: []keys.Public{self.Agent.Key}, Near: true}}
		for _, first := range []*target.Access{self.StateLog, self.Own} {
			if err := a.openTarget(ctx, replica.Held{Access: first, Home: self.Domain()}, issuers); err != nil {
				return err
			}
		}
		var others []replica.Held
		err := a.apply(func(s session) {
			s.Review()
			others = s.WithUnopened()
		})
		for _, t := range others {
			if err == nil {
				err = a.openTarget(ctx, t, issuers)
			}
		}
		if err != nil {
			return err
		}
	}
	for more := true; more; {
		if err := a.apply(func(s session) { more = s.ReadReports() }); err != nil {
			return err
		}
	}
	return nil
}

// openTarget does its cryptography, and asks its questions, between transactions.
func (a *Agent) openTarget(ctx context.Context, t replica.Held, issuers people.Issuers) error {
	for ctx.Err() == nil {
		items, err := peek(a, func(s session) []target.Item { return s.Unopened(t.ID) })
		if err != nil || len(items) == 0 {
			return err
		}
		batch := make([]opening, len(items))
		var domains []keys.Domain
		for i, item := range items {
			if batch[i] = a.open(t.Access, item); item.TISM != nil && batch[i].err == nil {
				domains = append(domains, batch[i].post.Author.Address.Domain(), batch[i].post.Sender.Address.Domain())
			}
		}
		if err := a.askIssuers(ctx, domains, issuers); err != nil {
			return err
		}
		if err := a.apply(func(s session) { s.takeOpened(t, batch, issuers) }); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (a *Agent) open(t *target.Access, item target.Item) opening {
	o := opening{item: item}
	if item.TISM != nil {
		if o.post, o.err = t.Open(item); o.err == nil {
			o.err = a.checkCertificates(o.post.Author, o.post.Sender)
			return o
		}
	}
	o.forged = item.Verify(t.ID, &t.Descriptor) != nil
	return o
}

// checkCertificates verifies each certificate only the first time that it is met.
func (a *Agent) checkCertificates(certificates ...keys.Certificate) error {
	const remembered = 10000
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, c := range certificates {
		if a.checked[c] {
			continue
		}
		if err := c.Verify(); err != nil {
			return err
		}
		if len(a.checked) == remembered {
			clear(a.checked)
		}
		a.checked[c] = true
	}
	return nil
}

// askIssuers adds to known what the agent remembers of the domains not yet in it.
func (a *Agent) askIssuers(ctx context.Context, domains []keys.Domain, known people.Issuers) error {
	slices.Sort(domains)
	domains = slices.DeleteFunc(slices.Compact(domains), func(d keys.Domain) bool { _, ok := known[d]; return ok })
	for some := range slices.Chunk(domains, wire.MaxItems) {
		answers, err := wire.Issuers.Call(ctx, a.home, some)
		if err != nil {
			return err
		}
		for i, answer := range answers[:min(len(answers), len(some))] {
			known[some[i]] = answer
		}
	}
	return nil
}

func (s session) takeOpened(t replica.Held, batch []opening, issuers people.Issuers) {
	s.LearnIssuers(issuers)
	var spent []target.EntryID
	for _, o := range batch {
		switch {
		case !s.Claim(o.item), o.forged:
		case o.item.TISM == nil:
			s.Enter(o.item)
		case o.err != nil:
			s.Refuse(o.item, o.err)
		case t.Access == s.Self.StateLog:
			if err := s.MergeRecord(o.item, o.post); err != nil {
				s.Refuse(o.item, err)
			}
		case s.Receive(shelf.Arrival{In: t, Item: o.item, Post: o.post, Near: issuers[o.post.Sender.Address.Domain()].Near}):
			spent = append(spent, o.item.Entry.ID())
		}
	}
	// A large sync logs its filing as it goes, a record at a time.
	if len(batch) >= wire.MaxItems/2 {
		s.LogState()
	}
	if len(spent) > 0 {
		s.Remove(t.Access, spent)
	}
}
