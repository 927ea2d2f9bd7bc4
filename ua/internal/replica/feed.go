package replica

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const (
	unopened kv.Table[target.Item] = "unopened" // target, rank, entry
	behind   kv.Table[kv.Mark]     = "behind"   // target to be reconciled
	grants   kv.Table[tism.Time]   = "grants"   // target; when its grant expires
)

// TakeFeed stores the answer to a sync, all but its outcomes. Another process
// may have stored the same already; that does no harm.
func (tx *Tx) TakeFeed(asked wire.SyncRequest, feed wire.Feed) {
	for _, witness := range asked.Witnesses {
		witnesses.Delete(tx.DB, witnessKey(witness))
	}
	for _, event := range feed.Events {
		switch {
		case event.Item != nil:
			tx.SetAside(*event.Item)
		case event.Charter != nil && event.Charter.Verify() == nil:
			tx.KeepCharter(*event.Charter)
		case event.Followed != nil:
			behind.Put(tx.DB, event.Followed[:], kv.Mark{})
		}
	}
	p := tx.Progress()
	if feed.Diverged {
		tx.Advance(func(p *Progress) { p.Cursor, p.Repair = feed.Cursor, true })
		tx.unsift()
	} else if asked.Cursor == p.Cursor && feed.Cursor != p.Cursor && tx.stillSpared(asked.Except) {
		tx.Advance(func(p *Progress) { p.Cursor = feed.Cursor })
	}
	tx.LearnEndpoints(feed.Endpoints)
}

// LearnEndpoints keeps those that the agent has named, unless they lead nowhere.
func (tx *Tx) LearnEndpoints(endpoints []string) {
	named := tx.Self.Agent
	if named.Endpoints = endpoints; len(endpoints) > 0 && !slices.Equal(tx.Progress().Endpoints, endpoints) && named.Check() == nil {
		tx.Advance(func(p *Progress) { p.Endpoints = endpoints })
	}
}

// Endpoints returns those, even from a cache that the keyring no longer fits.
func Endpoints(db *kv.Tx) []string {
	p, _ := progress.Get(db, only)
	return p.Endpoints
}

// asideKey puts a target's removals first, so that nothing is shown only to be
// taken away.
func asideKey(header target.Header) kv.Key {
	id, rank := header.ID(), byte(0)
	if header.Pointer != nil {
		rank = 1
	}
	return kv.Join(header.Target[:], []byte{rank}, id[:])
}

// Met reports whether this device has an entry in its list, even one that is removed since.
func (tx *Tx) Met(t target.ID, id target.EntryID) bool { return entries.Has(tx.DB, entryKey(t, id)) }

// Entered reports whether an entry is in its list.
func (tx *Tx) Entered(header target.Header) bool {
	return entries.Has(tx.DB, entryKey(header.Target, header.ID()))
}

// SetAside keeps an item, unverified, until it can be opened.
func (tx *Tx) SetAside(item target.Item) {
	if !tx.Entered(item.Entry.Header) && tx.Self.formerLog(item.Entry.Target) == nil {
		unopened.Put(tx.DB, asideKey(item.Entry.Header), item)
	}
}

// WithUnopened returns the targets that have items set aside and whose keys are
// here. The items of any other wait for the record that brings its keys.
func (tx *Tx) WithUnopened() []Held {
	var found []Held
	for r := (kv.Range{Limit: 1}); ; {
		first := unopened.Keys(tx.DB, r)
		if len(first) == 0 {
			return found
		}
		id := target.ID(first[0])
		if t, ok := tx.Held(id); ok && t.Reads() && !tx.HasLeft(id) {
			found = append(found, t)
		}
		r.After = kv.Join(id[:], []byte{0xff})
	}
}

// Aside is an item that was set aside, and its target.
type Aside struct {
	In   Held
	Item target.Item
}

// Unopened returns the first of the items that were set aside in some targets:
// removals, and then posts in order of time. Unless after is nil, they follow that one.
func (tx *Tx) Unopened(targets []Held, after *target.Header) (some []Aside) {
	type place struct {
		in  int
		key kv.Key
	}
	order := func(p place, key kv.Key) int { return slices.Compare(p.key[len(target.ID{}):], key[len(target.ID{}):]) }
	var first []place
	for in, t := range targets {
		r := kv.Range{Prefix: t.ID[:]}
		if after != nil {
			r.After = kv.Join(t.ID[:], asideKey(*after)[len(t.ID):])
		}
		for key := range unopened.ScanKeys(tx.DB, r) {
			at, _ := slices.BinarySearchFunc(first, key, order)
			if at == wire.MaxItems {
				break
			}
			first = slices.Insert(first[:min(len(first), wire.MaxItems-1)], at, place{in, key})
		}
	}
	// Each batch is a commit, and the memory for one is soon free again.
	const maxWeight = 4 << 20
	for weight := int64(0); len(some) < len(first) && weight < maxWeight; {
		next := first[len(some)]
		item, _ := unopened.Get(tx.DB, next.key)
		some, weight = append(some, Aside{targets[next.in], item}), weight+item.Weight()
	}
	return some
}

// OnlyMail returns the new items of the feed's last page, if they can be opened
// with no regard to order: all are posts of mail, and nothing has been set aside.
func (tx *Tx) OnlyMail(feed wire.Feed) (fresh []Aside) {
	if feed.More || feed.Diverged || tx.Self.SendOnly() || unopened.Any(tx.DB, nil) {
		return nil
	}
	for _, event := range feed.Events {
		item := event.Item
		if item == nil || entries.Has(tx.DB, entryKey(item.Entry.Target, item.Entry.ID())) {
			continue
		}
		t, ok := tx.Held(item.Entry.Target)
		if !ok || !t.Reads() || t.Access == tx.Self.StateLog || item.TISM == nil || t.Title.Name != "" && tx.HasLeft(t.ID) {
			return nil
		}
		fresh = append(fresh, Aside{t, *item})
	}
	return fresh
}

// Claim takes an item from those set aside, unless another process was quicker.
func (tx *Tx) Claim(item target.Item) bool {
	key := asideKey(item.Entry.Header)
	defer unopened.Delete(tx.DB, key)
	return unopened.Has(tx.DB, key)
}

// Followed is someone else's target that the user reads.
type Followed struct {
	Held
	// Granted is when the last grant from this device expires.
	Granted tism.Time
	// Behind is set while it may have entries that the feed will not bring.
	Behind bool
}

// Followed returns all such targets.
func (tx *Tx) Followed() (all []Followed) {
	for _, t := range tx.Links() {
		if t.Reads() && !t.Owns() {
			granted, _ := grants.Get(tx.DB, t.ID[:])
			all = append(all, Followed{t, granted, behind.Has(tx.DB, t.ID[:]) && !spared.Has(tx.DB, t.ID[:])})
		}
	}
	return all
}

// Granted records that the agent has taken a grant.
func (tx *Tx) Granted(grant target.Grant) { grants.Put(tx.DB, grant.Target[:], grant.Expires) }

// CaughtUp records that a followed target has been reconciled.
func (tx *Tx) CaughtUp(t target.ID) { behind.Delete(tx.DB, t[:]) }

// HasPast reports whether this device has taken in a target's earlier entries. Of
// someone else's that looks empty, it cannot tell.
func (tx *Tx) HasPast(t Held) bool {
	id := t.ID[:]
	return (t.Owns() || entries.Any(tx.DB, id)) && !behind.Has(tx.DB, id) && !spared.Has(tx.DB, id) && !unopened.Any(tx.DB, id)
}
