// Package farewellbook is the part of a store that keeps what other agents have yet to be
// told: that a user here, who read one of their targets, has been disabled.
package farewellbook

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// owed has no payer, since it may outlast the account. Each row stands for a follow.
const owed kv.Table[Owed] = "farewells" // name, target, domain

// Owed is a farewell for one agent.
type Owed struct {
	wire.Farewell `cbor:"1,keyasint"`
	To            keys.Domain `cbor:"2,keyasint"`
	// Referred is set if a home has named that agent, which may then name no other.
	Referred bool `cbor:"3,keyasint,omitempty"`
}

func (o Owed) key() kv.Key { return kv.Join(kv.Word(o.Name), o.Grant.Target[:], kv.Word(o.To)) }

// Book is the farewells within one transaction.
type Book struct{ Tx *kv.Tx }

// Owe adds one.
func (b Book) Owe(o Owed) { owed.Put(b.Tx, o.key(), o) }

// All returns those that are owed.
func (b Book) All() []Owed { return owed.Values(b.Tx, kv.Range{}) }

// Settle forgets one, unless it has been withdrawn or replaced. If a home has named
// another agent, that one is owed it instead.
func (b Book) Settle(o Owed, referral keys.Domain) {
	if kept, ok := owed.Get(b.Tx, o.key()); !ok || kept.Since != o.Since {
		return
	}
	if owed.Delete(b.Tx, o.key()); !o.Referred && referral.Check() == nil {
		b.Owe(Owed{o.Farewell, referral, true})
	}
}

// Withdraw forgets those of one disabling, and so none of an earlier user of the name.
func (b Book) Withdraw(farewell wire.Farewell) {
	for _, o := range owed.Values(b.Tx, kv.Range{Prefix: kv.Word(farewell.Name)}) {
		if o.Since == farewell.Since {
			owed.Delete(b.Tx, o.key())
		}
	}
}
