package store

import (
	"cmp"
	"slices"

	"example.org/ums/contentlist"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// maxBrowsed bounds the entries that one request looks at, removed ones included.
const maxBrowsed = 1000

// exhibited returns the invite of a public target, and the account that owns it.
func (tx *tx) exhibited(name string) (target.Invite, keys.Name, error) {
	invite, ok := tx.board().Exhibit(name)
	if !ok {
		return target.Invite{}, "", tx.noTarget()
	}
	t, err := tx.owned(invite.Target, "")
	if err != nil {
		return target.Invite{}, "", err
	}
	return invite, t.Owner, nil
}

// readBy returns a target that an account owns or follows, as it does the links from
// before a transfer.
func (tx *tx) readBy(account keys.Name, id target.ID) (*Target, bool) {
	if f, ok := follows.Get(tx.Tx, followKey(account, id)); ok {
		reading, ok := tx.reading(f)
		return reading.Target, ok
	}
	return nil, false
}

// AnyReader returns some account that may list a target.
func (s *Store) AnyReader(id target.ID) (keys.Name, error) {
	return read(s, func(tx *tx) (keys.Name, error) {
		if t, err := tx.owned(id, ""); err == nil {
			return t.Owner, nil
		}
		for _, name := range followers.Scan(tx.Tx, kv.Range{Prefix: id[:]}) {
			if _, ok := tx.readBy(name, id); ok {
				return name, nil
			}
		}
		return "", tx.noTarget()
	})
}

// Exhibit answers [wire.Exhibit].
func (s *Store) Exhibit(request wire.ExhibitRequest) (wire.Exhibited, error) {
	return read(s, func(tx *tx) (wire.Exhibited, error) {
		invite, owner, err := tx.exhibited(request.Name)
		if err != nil {
			return wire.Exhibited{}, err
		}
		t, ok := tx.readBy(owner, cmp.Or(request.Earlier, invite.Target))
		if !ok {
			return wire.Exhibited{}, tx.noTarget()
		}
		return wire.Exhibited{Invite: invite, Owner: owner.At(tx.domain), Charter: t.Charter, Amended: t.Amended}, nil
	})
}

// Browse answers [wire.Browse].
func (s *Store) Browse(request wire.BrowseRequest) (wire.Browsed, error) {
	return read(s, func(tx *tx) (wire.Browsed, error) {
		_, owner, err := tx.exhibited(request.Name)
		if err != nil {
			return wire.Browsed{}, err
		}
		b := browsing{tx, owner, request}
		if request.Message != (tism.ID{}) {
			return b.find(), nil
		}
		return b.page()
	})
}

type browsing struct {
	*tx
	owner keys.Name
	wire.BrowseRequest
}

// since returns the time from which a link's posts show, if any do.
func (b browsing) since(link wire.Link) (tism.Time, bool) {
	t, ok := b.readBy(b.owner, link.Target)
	if !ok || t.Charter.Alive(b.now) != nil {
		return 0, false
	}
	fixed := link.Final == keys.Hash{} || t.Sealed && t.Charter.Policy.Final == link.Final
	return t.Charter.Descriptor.Cut(b.now), fixed
}

func (b browsing) find() (found wire.Browsed) {
	for _, link := range b.Links {
		prefix := messageKey(link.Target, b.Message)
		for _, key := range spots.Keys(b.Tx, kv.Range{Prefix: prefix, Backward: true, Limit: b.Limit}) {
			id := target.EntryID(key[len(prefix):])
			if cut, shows := b.since(link); shows && id.Time() >= cut && len(found.Posts) < b.Limit {
				found.Posts = append(found.Posts, wire.Listed{Target: link.Target, Entry: id})
			}
		}
	}
	return found
}

func (b browsing) page() (page wire.Browsed, _ error) {
	links, end := b.Links, target.EntryID(tism.NewID(tism.MaxTime+1, keys.Hash{}))
	if b.Before != (target.EntryID{}) {
		e, _ := entries.Get(b.Tx, b.Before[:])
		at := slices.IndexFunc(links, func(link wire.Link) bool { return link.Target == e.Entry.Target })
		if at < 0 {
			return page, wire.NotFound.Errorf("the target has no such entry")
		}
		links = links[at:]
	}
	bound, last, seen := cmp.Or(b.Before, end), b.Before, 0
	for _, link := range links {
		cut, shows := b.since(link)
		for listed, err := range b.lists.Of(link.Target).From(contentlist.ID(bound), true) {
			id := target.EntryID(listed)
			if b.Fail(err); err != nil || !shows || id.Time() < cut {
				break
			} else if id == bound {
				continue
			}
			e, _ := entries.Get(b.Tx, id[:])
			stands := len(e.Entry.Box) > 0
			if seen++; seen > maxBrowsed || stands && len(page.Posts) == b.Limit {
				page.Next = last
				return page, nil
			}
			if last = id; stands {
				page.Posts = append(page.Posts, wire.Listed{Target: link.Target, Entry: id})
			}
		}
		bound = end
	}
	return page, nil
}
