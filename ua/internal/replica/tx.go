package replica

import (
	"encoding/binary"
	"fmt"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

// format is the version of the cache's tables, in all four layers.
const format = 1

// Tx is one transaction on the cache.
type Tx struct {
	DB    *kv.Tx
	Self  *Self
	State state.Map
	Now   tism.Time
	// Index must be set before anything is changed.
	Index Index

	lists kv.Lists
	// dropped has the messages whose large bodies may no longer be needed.
	dropped []tism.ID
	// large has the messages with large bodies that have been retained.
	large []tism.ID
}

// Index is told of what happens to messages below it.
type Index interface {
	// Unlisted says that a post is gone, and whether it was its message's last.
	Unlisted(message tism.ID, entry target.EntryID, last bool)
	// Removed says that a post has been retracted, or taken out by its target's owner.
	Removed(from target.ID, message tism.ID)
	// Merged says that another device has changed a field.
	Merged(state.Field)
	// Retitled says that another device has named a target.
	Retitled(target.ID)
	// Reconsider says that someone may have been blocked, or their key replaced.
	Reconsider(keys.Address)
}

// Begin starts a transaction.
func Begin(tx *kv.Tx, self *Self) *Tx {
	now := self.Now()
	shared := state.Map{Tx: tx, Blinder: self.blinder, Device: self.tag, Now: now}
	if p, _ := progress.Get(tx, only); p.Generation > self.Generation() {
		tx.Fail(ErrOutdated)
	} else if p.Moves > len(self.Moves) {
		tx.Fail(ErrMoved)
	}
	return &Tx{DB: tx, Self: self, State: shared, Now: now, lists: kv.NewLists(tx)}
}

// Fail dooms the transaction, unless err is nil.
func (tx *Tx) Fail(err error) { tx.DB.Fail(err) }

// End must precede a commit. It returns the messages whose large bodies may not
// be needed after that.
func (tx *Tx) End() []tism.ID {
	tx.lists.Flush()
	return tx.dropped
}

// Blind turns a name into a part of a key that does not show it.
func (tx *Tx) Blind(name string) kv.Key {
	blinded := tx.Self.blinder.Blind(name)
	return blinded[:]
}

// Progress is how far this device has come.
type Progress struct {
	Format int         `cbor:"1,keyasint"`
	Cursor wire.Cursor `cbor:"2,keyasint"`
	// Repair is set from when the agent is found to have lost some of its
	// history until this device has worked out what it owes.
	Repair    bool     `cbor:"3,keyasint,omitempty"`
	Endpoints []string `cbor:"4,keyasint,omitempty"`
	// Counter is the last [Tx.Number].
	Counter uint64 `cbor:"5,keyasint,omitempty"`
	// LogWeight is that of the live entries of the state log.
	LogWeight int64 `cbor:"6,keyasint,omitempty"`
	// Tidied is when the cache was last rid of what is stale.
	Tidied tism.Time `cbor:"7,keyasint,omitempty"`
	// Generation is that of the user's keys, if they have been replaced. Renewing is
	// set from then until this device has seen to the contacts' mailboxes.
	Generation keys.Generation `cbor:"12,keyasint,omitempty"`
	Renewing   bool            `cbor:"13,keyasint,omitempty"`
	// Moves counts the account's. Settling is set from a move until the repair that follows it.
	Moves    int  `cbor:"14,keyasint,omitempty"`
	Settling bool `cbor:"15,keyasint,omitempty"`
	// AliasesOwed is set from a repair until the agent has no old version of an alias.
	AliasesOwed bool `cbor:"16,keyasint,omitempty"`
	// Charters counts those that have been stored.
	Charters uint64 `cbor:"20,keyasint,omitempty"`
}

// progress has one row.
const progress kv.Table[Progress] = "progress"

var only = kv.Key{0}

// Progress returns how far this device has come.
func (tx *Tx) Progress() Progress {
	p, _ := progress.Get(tx.DB, only)
	return p
}

// Advance changes that.
func (tx *Tx) Advance(change func(*Progress)) {
	p := tx.Progress()
	change(&p)
	progress.Put(tx.DB, only, p)
}

// Number returns a key that sorts after all that it has returned.
func (tx *Tx) Number() kv.Key {
	tx.Advance(func(p *Progress) { p.Counter++ })
	return tx.LastNumber()
}

// LastNumber returns the key that Number returned last.
func (tx *Tx) LastNumber() kv.Key { return binary.BigEndian.AppendUint64(nil, tx.Progress().Counter) }

// Stamp differs after any change to the state log or a charter.
type Stamp struct {
	clock    tism.Time
	charters uint64
}

// Stamp returns the present one.
func (tx *Tx) Stamp() Stamp { return Stamp{tx.State.Clock(), tx.Progress().Charters} }

// CheckFormat claims a new cache, and refuses one from a newer version.
func (tx *Tx) CheckFormat() error {
	switch found := tx.Progress().Format; found {
	case format:
	case 0:
		tx.Advance(func(p *Progress) { p.Format = format })
	default:
		return fmt.Errorf("the profile has format %d and this ums reads format %d; use the newer ums", found, format)
	}
	return nil
}
