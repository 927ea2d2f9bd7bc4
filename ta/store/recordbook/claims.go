package recordbook

import (
	"bytes"
	"encoding/binary"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// claim is the keeper's note of a record that it has put for an account. Replicas know only
// keepers, so it is by these that one account is kept from using up what the others are due.
type claim struct {
	Room  room      `cbor:"1,keyasint"`
	Until tism.Time `cbor:"2,keyasint"`
	// Share is what it takes of [wire.AccountShare].
	Share  int       `cbor:"3,keyasint"`
	Serial tism.Time `cbor:"4,keyasint,omitempty"`
}

func claimPrefix(account keys.Name, s record.Slot) kv.Key {
	return kv.Join(s.Key[:], []byte{byte(s.Form)}, kv.Word(account))
}

func timed(at tism.Time, key kv.Key) kv.Key { return kv.Join(at.Bytes(), key) }

// due returns the first few keys in a table of times whose time has come.
func (b Book) due(table kv.Table[kv.Mark], limit int) (due []kv.Key) {
	for key := range table.ScanKeys(b.Tx, kv.Range{Limit: limit}) {
		if tism.Time(binary.BigEndian.Uint64(key)) > b.Now {
			break
		}
		due = append(due, kv.Join(key[8:]))
	}
	return due
}

// Claim takes a turn for a put by an account or, with none, by the agent. It may return a [Wait].
func (b Book) Claim(account keys.Name, l record.Leased) error {
	slot := l.Record.Slot
	key := kv.Join(claimPrefix(account, slot), slot.Signer[:], slot.Nonce[:])
	old, _ := claims.Get(b.Tx, key)
	fresh, size, p := claim{old.Room, l.KeptUntil(), len(l.Record.Value) + 512, l.Record.Serial}, weight(l.Record), ownPuts
	if l.Record.Removed {
		p = ownRemovals
	}
	if old.Until <= b.Now {
		old.Share = 0
	} else if fresh.Serial <= old.Serial {
		// The replicas may keep either, so the claim must cover both.
		fresh.Until, fresh.Share, fresh.Serial = max(fresh.Until, old.Until), max(fresh.Share, old.Share), old.Serial
		size, p = max(size, old.Room.Lease.Size), min(p, old.Room.Pool)
	}
	if more := fresh.Share - old.Share; account != "" && more > 0 && b.shareOf(account, slot)+more > wire.AccountShare {
		return wire.TooLarge.Errorf("you have used your %d KiB under this key; use another, or wait for some values to expire", wire.AccountShare>>10)
	}
	if old.Room.Pool != p || old.Room.Lease.Until < fresh.Until || old.Room.Lease.Size < size {
		granted, err := b.ask(p, fair.Client(account), size, fresh.Until)
		if err != nil {
			return err
		}
		b.giveBack(old.Room)
		fresh.Room = granted
	}
	claimEnds.Delete(b.Tx, timed(old.Until, key))
	claimEnds.Put(b.Tx, timed(fresh.Until, key), kv.Mark{})
	claims.Put(b.Tx, key, fresh)
	return nil
}

func (b Book) shareOf(account keys.Name, slot record.Slot) (used int) {
	for _, c := range claims.Scan(b.Tx, kv.Range{Prefix: claimPrefix(account, slot)}) {
		if c.Until > b.Now {
			used += c.Share
		}
	}
	return used
}

// ExpireClaims forgets some whose records have ended, and returns how many.
func (b Book) ExpireClaims(limit int) int {
	ended := b.due(claimEnds, limit)
	for _, key := range ended {
		b.dropClaim(key)
	}
	return len(ended)
}

// EraseClaims forgets an account's among the next few after a key. It returns the key to go
// on from, or nil after the last.
func (b Book) EraseClaims(account keys.Name, after kv.Key, limit int) kv.Key {
	some := claims.Keys(b.Tx, kv.Range{After: after, Limit: limit})
	for _, key := range some {
		if bytes.HasPrefix(key[len(record.Key{})+1:], kv.Word(account)) {
			b.dropClaim(key)
		}
	}
	if len(some) < limit {
		return nil
	}
	return some[limit-1]
}

func (b Book) dropClaim(key kv.Key) {
	c, _ := claims.Get(b.Tx, key)
	claims.Delete(b.Tx, key)
	claimEnds.Delete(b.Tx, timed(c.Until, key))
	b.giveBack(c.Room)
}
