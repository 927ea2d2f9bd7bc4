package tables

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/target"
)

// Follow puts a target's events in an account's feed.
type Follow struct {
	Target target.ID `cbor:"1,keyasint"`
	// Grant is absent for the target's owner.
	Grant *target.Grant `cbor:"2,keyasint,omitempty"`
	// Seq is that of the event that told the account's devices.
	Seq uint64 `cbor:"3,keyasint,omitempty"`
}

// Weight is what the follower is charged, which covers the charter of another's target.
func (f Follow) Weight() int64 {
	if f.Grant != nil {
		return FollowWeight + TargetWeight
	}
	return FollowWeight
}

// FollowKey is a key of [Follows].
func FollowKey(name keys.Name, id target.ID) kv.Key { return kv.Join(kv.Word(name), id[:]) }

// AddFollow stores one, and charges for it if it is new.
func (tx *Tx) AddFollow(name keys.Name, f Follow) {
	if !Follows.Has(tx.Tx, FollowKey(name, f.Target)) {
		tx.Charge(Payer(name), f.Weight())
		Followers.Put(tx.Tx, kv.Join(f.Target[:], kv.Word(name)), name)
	}
	Follows.Put(tx.Tx, FollowKey(name, f.Target), f)
}

// endFollow ends a follow whose grant has run out.
func (tx *Tx) endFollow(key kv.Key) {
	f, ok := Follows.Get(tx.Tx, key)
	if !ok || f.Grant == nil || f.Grant.Expires > tx.Now {
		return
	}
	tx.DropFollow(keys.Name(key[:len(key)-len(f.Target)-1]), f)
}

// DropFollow deletes one, and a copy that nobody then has a use for.
func (tx *Tx) DropFollow(name keys.Name, f Follow) {
	Follows.Delete(tx.Tx, FollowKey(name, f.Target))
	Followers.Delete(tx.Tx, kv.Join(f.Target[:], kv.Word(name)))
	Events.Delete(tx.Tx, AccountTopic(name).Key(f.Seq))
	tx.Charge(Payer(name), -f.Weight())
	if t, ok := Targets.Get(tx.Tx, f.Target[:]); ok && !tx.KeepsList(&t, replication.ReaderWent) {
		tx.purge(f.Target)
	}
}

// Reading is a target that an account may list.
type Reading struct {
	*Target
	// Grant is the account's right to it, unless it is the owner.
	Grant *target.Grant
	// Readers counts the accounts here that follow it.
	Readers int
}

// Reading returns the target of a follow, if that is in force.
func (tx *Tx) Reading(f Follow) (Reading, bool) {
	t, ok := Targets.Get(tx.Tx, f.Target[:])
	if !ok || f.Grant != nil && !f.Grant.InForce(&t.Charter, tx.Now) {
		return Reading{}, false
	}
	return Reading{Target: &t, Grant: f.Grant, Readers: Followers.Count(tx.Tx, kv.Range{Prefix: f.Target[:]})}, true
}

func (a *Arrival) arrived() Arrived {
	arrived := Arrived{Target: a.Item.Entry.Target, Entry: a.ID, Large: a.Item.TISM != nil && a.Item.TISM.Large() && a.Extent != WithBody}
	if e := a.Item.Entry; e.Pointer != nil {
		arrived.Origin = e.Pointer.Home
	} else if e.Retracts != nil {
		arrived.Origin = e.Retracts.Pointer.Home
	}
	return arrived
}

// Followed returns the targets that an account owns or follows.
func (tx *Tx) Followed(name keys.Name) (ids []target.ID) {
	prefix := kv.Word(name)
	for key := range Follows.ScanKeys(tx.Tx, kv.Range{Prefix: prefix}) {
		ids = append(ids, target.ID(key[len(prefix):]))
	}
	return ids
}

// Vouches reports whether an agent's word is enough that an entry was admitted.
// Only a keeper is told when a former home has handed over, so only it asks one.
func (t *Target) Vouches(domain keys.Domain) bool {
	return slices.Contains(t.Keepers(), domain) || t.Kept() && slices.Contains(t.Lineage.Former, domain)
}

// Unfollow ends a follow before its time.
func (tx *Tx) Unfollow(name keys.Name, f Follow) {
	if f.Grant != nil {
		tx.Unschedule(f.Grant.Expires, EndFollow, FollowKey(name, f.Target))
	}
	tx.DropFollow(name, f)
}
