package public

import (
	"cmp"
	"slices"

	"example.org/ums/contentlist"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// maxBrowsed bounds the entries that one request looks at, removed ones included.
const maxBrowsed = 1000

// exhibited returns the invite of a public target, and the account that owns it.
func exhibited(tx *tables.Tx, name string) (target.Invite, keys.Name, error) {
	invite, ok := tx.Board().Exhibit(name)
	if !ok {
		return target.Invite{}, "", tx.NoTarget()
	}
	t, err := tx.Owned(invite.Target, "")
	if err != nil {
		return target.Invite{}, "", err
	}
	return invite, t.Owner, nil
}

// readBy returns a target that an account owns or follows, as it does the links from
// before a transfer.
func readBy(tx *tables.Tx, account keys.Name, id target.ID) (*tables.Target, bool) {
	if f, ok := tables.Follows.Get(tx.Tx, tables.FollowKey(account, id)); ok {
		reading, ok := tx.Reading(f)
		return reading.Target, ok
	}
	return nil, false
}

// AnyReader returns some account that may list a target.
func AnyReader(s *store.Store, id target.ID) (keys.Name, error) {
	return store.Read(s, func(tx *tables.Tx) (keys.Name, error) {
		if t, err := tx.Owned(id, ""); err == nil {
			return t.Owner, nil
		}
		for _, name := range tables.Followers.Scan(tx.Tx, kv.Range{Prefix: id[:]}) {
			if _, ok := readBy(tx, name, id); ok {
				return name, nil
			}
		}
		return "", tx.NoTarget()
	})
}

// Exhibit answers [wire.Exhibit].
func Exhibit(s *store.Store, request wire.ExhibitRequest) (wire.Exhibited, error) {
	return store.Read(s, func(tx *tables.Tx) (wire.Exhibited, error) {
		invite, owner, err := exhibited(tx, request.Name)
		if err != nil {
			return wire.Exhibited{}, err
		}
		t, ok := readBy(tx, owner, cmp.Or(request.Earlier, invite.Target))
		if !ok {
			return wire.Exhibited{}, tx.NoTarget()
		}
		return wire.Exhibited{Invite: invite, Owner: owner.At(tx.Domain), Charter: t.Charter, Amended: t.Amended}, nil
	})
}

// Browse answers [wire.Browse].
func Browse(s *store.Store, request wire.BrowseRequest) (wire.Browsed, error) {
	return store.Read(s, func(tx *tables.Tx) (wire.Browsed, error) {
		_, owner, err := exhibited(tx, request.Name)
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
	tx    *tables.Tx
	owner keys.Name
	wire.BrowseRequest
}

// since returns the time from which a link's posts show, if any do.
func (b browsing) since(link wire.Link) (tism.Time, bool) {
	t, ok := readBy(b.tx, b.owner, link.Target)
	if !ok || t.Charter.Alive(b.tx.Now) != nil {
		return 0, false
	}
	fixed := link.Final == keys.Hash{} || t.Sealed && t.Charter.Policy.Final == link.Final
	return t.Charter.Descriptor.Cut(b.tx.Now), fixed
}

func (b browsing) find() (found wire.Browsed) {
	for _, link := range b.Links {
		prefix := tables.MessageKey(link.Target, b.Message)
		for _, key := range tables.Spots.Keys(b.tx.Tx, kv.Range{Prefix: prefix, Backward: true, Limit: b.Limit}) {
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
		e, _ := tables.Entries.Get(b.tx.Tx, b.Before[:])
		at := slices.IndexFunc(links, func(link wire.Link) bool { return link.Target == e.Entry.Target })
		if at < 0 {
			return page, wire.NotFound.Errorf("the target has no such entry")
		}
		links = links[at:]
	}
	bound, last, seen := cmp.Or(b.Before, end), b.Before, 0
	for _, link := range links {
		cut, shows := b.since(link)
		for listed, err := range b.tx.Lists.Of(link.Target).From(contentlist.ID(bound), true) {
			id := target.EntryID(listed)
			if b.tx.Fail(err); err != nil || !shows || id.Time() < cut {
				break
			} else if id == bound {
				continue
			}
			e, _ := tables.Entries.Get(b.tx.Tx, id[:])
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
