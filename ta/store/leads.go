package store

import (
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// keepLead is the least time for which a lead outlasts its account's last post.
const keepLead = 365 * 24 * time.Hour

// lead is where an account's posts go to a target of which there is no copy here.
// Each account has its own, so that none can misdirect another's.
type lead struct {
	// Named has the homes that the account's device gave with its last post.
	Named []keys.Domain `cbor:"1,keyasint"`
	// Charter is the newest that a home has shown, if any.
	Charter *target.Charter `cbor:"2,keyasint,omitempty"`
	Until   tism.Time       `cbor:"3,keyasint"`
	// Former has those of Named that the target is known to have left.
	Former []keys.Domain `cbor:"4,keyasint,omitempty"`
}

func leadKey(id target.ID, name keys.Name) kv.Key { return kv.Join(id[:], kv.Word(name)) }

func leadAccount(key kv.Key) keys.Name { return keys.Name(key[len(target.ID{}) : len(key)-1]) }

func (l lead) weight() int64 {
	if l.Charter == nil {
		return 0
	}
	return targetWeight
}

// heeds reports whether an agent's word counts. The owner's signature is not
// enough: a revoked device has that key, and would have mail sent to itself.
func (l lead) heeds(from keys.Domain) bool {
	return slices.Contains(l.Named, from) || l.Charter != nil && slices.Contains(l.Charter.Policy.Homes(), from)
}

// noteLead records the homes that a device names.
func (tx *tx) noteLead(key kv.Key, named []keys.Domain) lead {
	l, _ := leads.Get(tx.Tx, key)
	if !slices.Equal(l.Named, named) || l.Until < tx.now.Add(keepLead) {
		l.Named = named
		tx.renewLead(key, l)
	}
	return l
}

func (tx *tx) renewLead(key kv.Key, l lead) {
	tx.unschedule(l.Until, endLead, key)
	l.Until = tx.now.Add(2 * keepLead)
	tx.schedule(l.Until, endLead, key)
	leads.Put(tx.Tx, key, l)
}

// endLead forgets a lead, unless an old invite to an open target depends on it.
func (tx *tx) endLead(key kv.Key) {
	l, _ := leads.Get(tx.Tx, key)
	if c := l.Charter; c != nil && c.Policy.Phase == target.Open && c.Alive(tx.now) == nil && !slices.Equal(c.Policy.Homes(), l.Named) {
		tx.renewLead(key, l)
		return
	}
	tx.charge(payer(leadAccount(key)), -l.weight())
	leads.Delete(tx.Tx, key)
}

// heedLeads shows a verified charter to all of a target's leads.
func (tx *tx) heedLeads(from keys.Domain, c *target.Charter) {
	id := c.ID()
	for _, key := range leads.Keys(tx.Tx, kv.Range{Prefix: id[:]}) {
		tx.heedLead(key, from, c)
	}
}

func (tx *tx) heedLead(key kv.Key, from keys.Domain, c *target.Charter) {
	l, ok := leads.Get(tx.Tx, key)
	if !ok || !l.heeds(from) || l.Charter != nil && !c.Policy.Supersedes(&l.Charter.Policy) {
		return
	}
	before, past := l.weight(), append([]keys.Domain{from}, l.Former...)
	if l.Charter != nil {
		past = append(past, l.Charter.Policy.Homes()...)
	}
	l.Charter = c
	l.Former = slices.DeleteFunc(except(l.Named, c.Policy.Homes()...), func(d keys.Domain) bool { return !slices.Contains(past, d) })
	tx.charge(payer(leadAccount(key)), l.weight()-before)
	leads.Put(tx.Tx, key, l)
	tx.amendWard(c)
	tx.rerouteSoon(c.ID())
}

// Lead returns a place with the homes added that an account's posts have led to.
func (s *Store) Lead(name keys.Name, place wire.Place) (wire.Place, error) {
	return read(s, func(tx *tx) (wire.Place, error) {
		if l, _ := leads.Get(tx.Tx, leadKey(place.Target, name)); l.Charter != nil {
			place.Mirrors = union(place.Mirrors, l.Charter.Policy.Homes())
		}
		return place, nil
	})
}
