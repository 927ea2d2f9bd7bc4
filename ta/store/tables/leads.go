package tables

import (
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// KeepLead is the least time for which a lead outlasts its account's last post.
const KeepLead = 365 * 24 * time.Hour

// Lead is where an account's posts go to a target of which there is no copy here.
// Each account has its own, so that none can misdirect another's.
type Lead struct {
	// Named has the homes that the account's device gave with its last post.
	Named []keys.Domain `cbor:"1,keyasint"`
	// Charter is the newest that a home has shown, if any.
	Charter *target.Charter `cbor:"2,keyasint,omitempty"`
	Until   tism.Time       `cbor:"3,keyasint"`
	// Former has those of Named that the target is known to have left.
	Former []keys.Domain `cbor:"4,keyasint,omitempty"`
}

// LeadKey is a key of [Leads].
func LeadKey(id target.ID, name keys.Name) kv.Key { return kv.Join(id[:], kv.Word(name)) }

// LeadAccount reads the name in such a key.
func LeadAccount(key kv.Key) keys.Name { return keys.Name(key[len(target.ID{}) : len(key)-1]) }

// Weight is what its account is charged for it.
func (l Lead) Weight() int64 {
	if l.Charter == nil {
		return 0
	}
	return TargetWeight
}

// heeds reports whether an agent's word counts. The owner's signature is not
// enough: a revoked device has that key, and would have mail sent to itself.
func (l Lead) heeds(from keys.Domain) bool {
	return slices.Contains(l.Named, from) || l.Charter != nil && slices.Contains(l.Charter.Policy.Homes(), from)
}

// noteLead records the homes that a device names.
func (tx *Tx) noteLead(key kv.Key, named []keys.Domain) Lead {
	l, _ := Leads.Get(tx.Tx, key)
	if !slices.Equal(l.Named, named) || l.Until < tx.Now.Add(KeepLead) {
		l.Named = named
		tx.renewLead(key, l)
	}
	return l
}

func (tx *Tx) renewLead(key kv.Key, l Lead) {
	tx.Unschedule(l.Until, EndLead, key)
	l.Until = tx.Now.Add(2 * KeepLead)
	tx.Schedule(l.Until, EndLead, key)
	Leads.Put(tx.Tx, key, l)
}

// endLead forgets a lead, unless an old invite to an open target depends on it.
func (tx *Tx) endLead(key kv.Key) {
	l, _ := Leads.Get(tx.Tx, key)
	if c := l.Charter; c != nil && c.Policy.Phase == target.Open && c.Alive(tx.Now) == nil && !slices.Equal(c.Policy.Homes(), l.Named) {
		tx.renewLead(key, l)
		return
	}
	tx.Charge(Payer(LeadAccount(key)), -l.Weight())
	Leads.Delete(tx.Tx, key)
}

// HeedLeads shows a verified charter to all of a target's leads.
func (tx *Tx) HeedLeads(from keys.Domain, c *target.Charter) {
	id := c.ID()
	for _, key := range Leads.Keys(tx.Tx, kv.Range{Prefix: id[:]}) {
		tx.heedLead(key, from, c)
	}
}

func (tx *Tx) heedLead(key kv.Key, from keys.Domain, c *target.Charter) {
	l, ok := Leads.Get(tx.Tx, key)
	if !ok || !l.heeds(from) || l.Charter != nil && !c.Policy.Supersedes(&l.Charter.Policy) {
		return
	}
	before, past := l.Weight(), append([]keys.Domain{from}, l.Former...)
	if l.Charter != nil {
		past = append(past, l.Charter.Policy.Homes()...)
	}
	l.Charter = c
	l.Former = slices.DeleteFunc(Except(l.Named, c.Policy.Homes()...), func(d keys.Domain) bool { return !slices.Contains(past, d) })
	tx.Charge(Payer(LeadAccount(key)), l.Weight()-before)
	Leads.Put(tx.Tx, key, l)
	tx.AmendWard(c)
	tx.rerouteSoon(c.ID())
}
