package cachebook

import (
	"cmp"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// list is the lease on a cached list, and how much of it is in use.
type list struct {
	Lease fair.Lease `cbor:"1,keyasint"`
	Used  int64      `cbor:"2,keyasint,omitempty"`
	// Doomed is when the list goes, if that is to be before its lease ends.
	Doomed tism.Time `cbor:"3,keyasint,omitempty"`
}

// end returns when the list's entries are deleted.
func (l list) end() tism.Time { return min(l.Lease.Until, cmp.Or(l.Doomed, l.Lease.Until)) }

func listKey(id target.ID) kv.Key { return kv.Join([]byte{listKind}, id[:]) }

func (b Book) list(id target.ID) list {
	l, _ := lists.Get(b.Tx, id[:])
	return l
}

func (b Book) replace(id target.ID, old, l list) {
	if l.end() != old.end() {
		b.Owner.Remind(id[:], old.end(), l.end())
	}
	lists.Put(b.Tx, id[:], l)
}

func (b Book) forget(id target.ID, l list) {
	lists.Delete(b.Tx, id[:])
	b.Owner.Remind(id[:], l.end(), 0)
	b.giveBack(listKey(id), l.Lease)
}

// Tally changes how much of a list's lease is in use. A list that has no lease is
// due to go at once, and one that uses nothing gives its lease back.
func (b Book) Tally(id target.ID, change int64) {
	if change == 0 {
		return
	}
	old := b.list(id)
	l := old
	if l.Used, l.Lease.Until = l.Used+change, cmp.Or(l.Lease.Until, b.Now); l.Used > 0 {
		b.replace(id, old, l)
	} else {
		b.forget(id, old)
	}
}

// Fits reports whether a list's lease has room for more.
func (b Book) Fits(id target.ID, more int64) bool {
	l := b.list(id)
	return l.Used+more <= l.Lease.Size && l.Lease.Until > b.Now
}

// AskList asks for a new lease, with room for what a list has and more, and reports
// whether it was granted at once. The old one stands meanwhile.
func (b Book) AskList(tenant fair.Client, id target.ID, more int64) bool {
	l := b.list(id)
	need := l.Used + more
	// Some spare room means that few entries need to ask, and that a wait is worth the while.
	padded := func(by int64) int64 { return max(need, min(need+max(need/8, min(by, b.Size/256)), b.limits().MaxSize)) }
	return need > 0 && b.ask(fair.Put{Client: tenant, Key: listKey(id), Size: padded(16 << 10), Replaces: l.Lease}, padded(wire.MaxWeight))
}

func (b Book) takeList(id target.ID, lease fair.Lease) bool {
	old, leased := lists.Get(b.Tx, id[:])
	if !leased && !b.Owner.WantsList(id) {
		return false
	}
	b.replace(id, old, list{Lease: lease, Used: old.Used})
	return true
}

// Doom has a list go by a time, unless it gets a new lease first.
func (b Book) Doom(id target.ID, at tism.Time) {
	if old := b.list(id); old.Used > 0 && (old.Doomed == 0 || at < old.Doomed) {
		b.replace(id, old, list{old.Lease, old.Used, at})
	}
}

// ListDue reports whether use should renew a list's lease by now.
func (b Book) ListDue(id target.ID) bool {
	l := b.list(id)
	return l.Used > 0 && l.Doomed == 0 && b.Renewable(l.Lease)
}

// endList reports whether a list's time is up, and it has entries to delete.
func (b Book) endList(id target.ID) bool {
	switch l, leased := lists.Get(b.Tx, id[:]); {
	case !leased || l.end() > b.Now:
		return false
	case l.Used == 0 || !b.Owner.WantsList(id):
		b.forget(id, l)
		return false
	}
	return true
}
