package store

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// Rewind notes that the store has been put back from a backup. It voids every
// join link and the operator's password, since any may have been used or replaced in
// the time that is lost.
type Rewind struct {
	// Taken is the time of the backup.
	Taken tism.Time
}

// restoral records that the store was put back from a backup.
type restoral struct {
	// Taken is the time of the backup.
	Taken tism.Time `cbor:"1,keyasint"`
}

// Rewound is what the operator has to see to afterwards.
type Rewound struct {
	// Unjoined are the accounts whose first link is void.
	Unjoined []keys.Name
	// Hosted counts the hosted accounts, and Internet the queue's internet mail.
	Hosted, Internet int
	// Operator says that the operator's view had a password.
	Operator bool
}

func (c Rewind) apply(tx *tx) (Rewound, error) {
	rewinds.Put(tx.Tx, tx.now.Bytes(), restoral(c))
	r := Rewound{Hosted: vaults.Count(tx.Tx, kv.Range{}), Operator: operatorLogins.Has(tx.Tx, only)}
	operatorLogins.Delete(tx.Tx, only)
	for _, key := range tickets.Keys(tx.Tx, kv.Range{}) {
		// One that is used is good for its own device alone, which may have missed the answer.
		// One that is damaged admits nobody, and must not keep the rest from being restored.
		if t, ok, _ := tickets.Try(tx.Tx, key); ok && t.UsedBy == (keys.Public{}) {
			if tx.dropTicket(keys.Hash(key)); t.Maker == (keys.Public{}) {
				r.Unjoined = append(r.Unjoined, t.Account)
			}
		}
	}
	for key := range queue.ScanKeys(tx.Tx, kv.Range{}) {
		if to, _ := queuePlace(key); to.Internet {
			r.Internet++
		}
	}
	return r, nil
}

// LostTimes returns those of which peers may still have mail.
func (s *Store) LostTimes() ([]wire.LostTime, error) {
	return read(s, func(tx *tx) (lost []wire.LostTime, _ error) {
		for key, r := range rewinds.Scan(tx.Tx, kv.Range{After: tx.now.Add(-keepDelivered).Bytes()}) {
			lost = append(lost, wire.LostTime{From: r.Taken, To: tism.Time(seqOf(key))})
		}
		return lost, nil
	})
}

// Restored returns when the store was last put back from a backup, or zero.
func (s *Store) Restored() (tism.Time, error) {
	return read(s, func(tx *tx) (tism.Time, error) {
		for key := range rewinds.ScanKeys(tx.Tx, kv.Range{Backward: true}) {
			return tism.Time(seqOf(key)), nil
		}
		return 0, nil
	})
}
