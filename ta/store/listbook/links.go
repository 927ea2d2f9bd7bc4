package listbook

import (
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

const (
	// maxLinks is how many of a list's targets it keeps the keys of.
	maxLinks = 64
	// maxSealed is ample for two secrets sealed by HPKE.
	maxSealed = 2048
)

// link ties a target to a list.
type link struct {
	List keys.Address `cbor:"1,keyasint"`
	// Sealed is absent until the owner's device has brought it.
	Sealed []byte `cbor:"2,keyasint,omitempty"`
}

// Review follows a change to a target: it may join a list, or end one.
func (b Book) Review(id target.ID, named target.MailingList) {
	if known, linked := links.Get(b.Tx, id[:]); linked {
		if l, err := b.running(known.List, ""); err == nil && !b.stands(l) {
			b.end(l)
		}
	} else if named.Address != "" {
		if l, err := b.running(named.Address, ""); err == nil && b.names(id, l) != nil {
			b.link(l, id)
		}
	}
}

// names returns a target's charter, if the target is alive, is the list's owner's
// and names the list.
func (b Book) names(id target.ID, l wire.List) *target.Charter {
	if c, owner := b.Store.Target(id); owner == l.Owner && c.Policy.MailingList == l.MailingList && c.Alive(b.Now) == nil {
		return c
	}
	return nil
}

// head returns the latest link that takes posts.
func (b Book) head(l wire.List) (target.ID, bool) {
	for _, id := range slices.Backward(l.Links) {
		if c := b.names(id, l); c != nil && c.Policy.Phase == target.Open {
			return id, true
		}
	}
	return target.ID{}, false
}

// stands reports whether a list goes on. A last link that is closed and still names
// it is waiting for its successor.
func (b Book) stands(l wire.List) bool {
	_, open := b.head(l)
	return open || b.names(l.Links[len(l.Links)-1], l) != nil
}

func (b Book) link(l wire.List, id target.ID) {
	if len(l.Links) == maxLinks {
		links.Delete(b.Tx, l.Links[0][:])
		l.Links = l.Links[1:]
	}
	l.Links = append(l.Links, id)
	links.Put(b.Tx, id[:], link{List: l.Address})
	b.put(l)
}

// end lets a list send the posts that it has, and nothing else.
func (b Book) end(l wire.List) {
	for _, h := range held.Values(b.Tx, within(l.Address)) {
		b.dropHeld(&l, h)
	}
	for _, t := range tasks.Values(b.Tx, within(l.Address)) {
		if item, _ := b.Store.Post(t.Post); item == nil || b.keys(item.Entry.Target) == nil {
			tasks.Delete(b.Tx, taskKey(l, t))
		}
	}
	l.Ended = true
	b.keep(l)
}

// Entrust does [wire.Entrust].
func (b Book) Entrust(account keys.Name, given wire.ListKeys) error {
	known, linked := links.Get(b.Tx, given.Target[:])
	if !linked {
		return wire.NotFound.Errorf("the server has no such mailing list")
	}
	l, err := b.running(known.List, account)
	if err != nil {
		return err
	}
	if len(given.Sealed) == 0 || len(given.Sealed) > maxSealed {
		return wire.Invalid.Errorf("a list's sealed keys are 1 to %d bytes", maxSealed)
	}
	if known.Sealed == nil && len(given.Kicked) > 0 {
		b.expel(l, given.Kicked)
	}
	links.Put(b.Tx, given.Target[:], link{known.List, given.Sealed})
	b.Store.Wake()
	return nil
}

func (b Book) keys(id target.ID) *wire.ListKeys {
	known, _ := links.Get(b.Tx, id[:])
	if c, _ := b.Store.Target(id); c != nil && known.Sealed != nil {
		return &wire.ListKeys{Target: id, Sealed: known.Sealed, Descriptor: &c.Descriptor}
	}
	return nil
}

func (b Book) headKeys(l wire.List) *wire.ListKeys {
	if id, open := b.head(l); open && !l.Ended {
		return b.keys(id)
	}
	return nil
}

// Consult does [wire.ConsultList].
func (b Book) Consult(query wire.ListQuery) (wire.ListView, error) {
	l, err := b.Find(query.List, "")
	s, _ := b.subscriber(l, query.Subscriber)
	return wire.ListView{List: l, Head: b.headKeys(l), Subscriber: s}, err
}

// Digests does [wire.FindList]. A member whose new keys have yet to come knows the
// list by an earlier link.
func (b Book) Digests(address keys.Address) (all []keys.Hash, _ error) {
	l, err := b.running(address, "")
	if err != nil || len(l.Links) == 0 {
		return nil, wire.NotFound.Errorf("there is no mailing list %s", address)
	}
	for _, id := range l.Links {
		all = append(all, id.Digest())
	}
	return all, nil
}

// Pass gives the list that a target is a link of, if any, to the target's new owner. The
// functions move the cost of each held message, and of the rest, from the old one.
func (b Book) Pass(id target.ID, to keys.Name, mail func(from keys.Name, item target.Item), rest func(from keys.Name, weight int64)) {
	known, _ := links.Get(b.Tx, id[:])
	l, ok := lists.Get(b.Tx, keyOf(known.List))
	if !ok || l.Owner == to {
		return
	}
	for _, h := range held.Values(b.Tx, within(l.Address)) {
		mail(l.Owner, h.Item)
	}
	rest(l.Owner, weight(l))
	l.Owner = to
	b.put(l)
}
