// Package hookbook is the part of a store that keeps webhooks, and the keys by
// which each knows a retry.
package hookbook

import (
	"encoding/binary"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// The tables, each with its key. They have no payer: hooks are few, and each
// receipt goes with a post that costs its target's owner several times as much.
const (
	hooks    kv.Table[record]    = "hooks"         // hook
	owned    kv.Table[kv.Mark]   = "account-hooks" // name, hook
	receipts kv.Table[Receipt]   = "hook-receipts" // hook, key
	ring     kv.Table[keys.Hash] = "hook-keys"     // hook, place among its latest keys
)

type record struct {
	wire.Hook `cbor:"1,keyasint"`
	Account   keys.Name `cbor:"2,keyasint"`
	// Keys counts all that it has been given.
	Keys uint64 `cbor:"3,keyasint,omitempty"`
}

// Receipt is what was posted under a key.
type Receipt struct {
	Message tism.ID   `cbor:"1,keyasint"`
	Content keys.Hash `cbor:"2,keyasint"`
}

// Book is the hooks within one transaction.
type Book struct{ Tx *kv.Tx }

func ownedKey(account keys.Name, id keys.Hash) kv.Key { return kv.Join(kv.Word(account), id[:]) }

// Find returns a hook.
func (b Book) Find(id keys.Hash) (wire.Hook, error) {
	r, ok := hooks.Get(b.Tx, id[:])
	if !ok {
		return wire.Hook{}, wire.NotFound.Errorf("there is no such hook")
	}
	return r.Hook, nil
}

// Of returns an account's hooks, without their sealed keys.
func (b Book) Of(account keys.Name) (all []wire.Hook) {
	prefix := kv.Word(account)
	for key := range owned.ScanKeys(b.Tx, kv.Range{Prefix: prefix}) {
		r, _ := hooks.Get(b.Tx, key[len(prefix):])
		all = append(all, wire.Hook{ID: r.ID, Target: r.Target})
	}
	return all
}

// Put adds a hook or moves it, unless it has changed since the device looked.
func (b Book) Put(account keys.Name, change wire.HookChange) error {
	r, known := hooks.Get(b.Tx, change.ID[:])
	switch {
	case known && r.Account != account:
		return wire.Exists.Errorf("another account has this hook")
	case r.Target != change.Was:
		return nil
	case !known && owned.Count(b.Tx, kv.Range{Prefix: kv.Word(account)}) >= wire.MaxHooks:
		return wire.TooLarge.Errorf("an account may have %d hooks; remove one first", wire.MaxHooks)
	}
	r.Hook, r.Account = change.Hook, account
	hooks.Put(b.Tx, r.ID[:], r)
	owned.Put(b.Tx, ownedKey(account, r.ID), kv.Mark{})
	return nil
}

// Remove forgets a hook, if the account has it.
func (b Book) Remove(account keys.Name, id keys.Hash) {
	if !owned.Has(b.Tx, ownedKey(account, id)) {
		return
	}
	for _, key := range receipts.Keys(b.Tx, kv.Range{Prefix: id[:]}) {
		receipts.Delete(b.Tx, key)
	}
	for _, key := range ring.Keys(b.Tx, kv.Range{Prefix: id[:]}) {
		ring.Delete(b.Tx, key)
	}
	owned.Delete(b.Tx, ownedKey(account, id))
	hooks.Delete(b.Tx, id[:])
}

// Receipt returns what a hook has posted under a key.
func (b Book) Receipt(id, key keys.Hash) (Receipt, bool) {
	return receipts.Get(b.Tx, kv.Join(id[:], key[:]))
}

// Remember keeps the receipt for a new key of a hook, in place of the oldest once
// there are [wire.MaxHookKeys].
func (b Book) Remember(id, key keys.Hash, receipt Receipt) {
	r, _ := hooks.Get(b.Tx, id[:])
	place := binary.BigEndian.AppendUint64(kv.Join(id[:]), r.Keys%wire.MaxHookKeys)
	if oldest, taken := ring.Get(b.Tx, place); taken {
		receipts.Delete(b.Tx, kv.Join(id[:], oldest[:]))
	}
	r.Keys++
	hooks.Put(b.Tx, id[:], r)
	ring.Put(b.Tx, place, key)
	receipts.Put(b.Tx, kv.Join(id[:], key[:]), receipt)
}

// Audit reports each way in which the tables disagree, with each other or with
// the accounts.
func (b Book) Audit(exists func(keys.Name) bool, fault func(format string, args ...any)) {
	count, remembered := 0, 0
	for key, r := range hooks.Scan(b.Tx, kv.Range{}) {
		count, remembered = count+1, remembered+int(min(r.Keys, wire.MaxHookKeys))
		if r.ID != keys.Hash(key) || !exists(r.Account) || !owned.Has(b.Tx, ownedKey(r.Account, r.ID)) {
			fault("hook %s belongs to no account", r.ID)
		}
		for _, known := range ring.Scan(b.Tx, kv.Range{Prefix: key}) {
			if !receipts.Has(b.Tx, kv.Join(key, known[:])) {
				fault("hook %s has lost a receipt", r.ID)
			}
		}
	}
	all := kv.Range{}
	if owned.Count(b.Tx, all) != count || ring.Count(b.Tx, all) != remembered || receipts.Count(b.Tx, all) != remembered {
		fault("the tables of %d hooks with %d keys do not add up", count, remembered)
	}
}

// RemoveAll deletes an account's hooks.
func (b Book) RemoveAll(account keys.Name) {
	for _, hook := range b.Of(account) {
		b.Remove(account, hook.ID)
	}
}
