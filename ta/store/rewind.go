package store

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/tables"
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

// Rewound is what the operator has to see to afterwards.
type Rewound struct {
	// Unjoined are the accounts whose first link is void.
	Unjoined []keys.Name
	// Hosted counts the hosted accounts, and Internet the queue's internet mail.
	Hosted, Internet int
	// Operator says that the operator's view had a password.
	Operator bool
}

// Apply implements [Command].
func (c Rewind) Apply(tx *tables.Tx) (Rewound, error) {
	tables.Rewinds.Put(tx.Tx, tx.Now.Bytes(), tables.Restoral(c))
	r := Rewound{Hosted: tables.Vaults.Count(tx.Tx, kv.Range{}), Operator: tables.OperatorLogins.Has(tx.Tx, tables.OnlyRow)}
	tables.OperatorLogins.Delete(tx.Tx, tables.OnlyRow)
	for _, key := range tables.Tickets.Keys(tx.Tx, kv.Range{}) {
		// One that is used is good for its own device alone, which may have missed the answer.
		// One that is damaged admits nobody, and must not keep the rest from being restored.
		if t, ok, _ := tables.Tickets.Try(tx.Tx, key); ok && t.UsedBy == (keys.Public{}) {
			if tx.DropTicket(keys.Hash(key)); t.Maker == (keys.Public{}) {
				r.Unjoined = append(r.Unjoined, t.Account)
			}
		}
	}
	for key := range tables.Queue.ScanKeys(tx.Tx, kv.Range{}) {
		if to, _ := tables.QueuePlace(key); to.Internet {
			r.Internet++
		}
	}
	return r, nil
}

// LostTimes returns those of which peers may still have mail.
func (s *Store) LostTimes() ([]wire.LostTime, error) {
	return Read(s, func(tx *tables.Tx) (lost []wire.LostTime, _ error) {
		for key, r := range tables.Rewinds.Scan(tx.Tx, kv.Range{After: tx.Now.Add(-tables.KeepDelivered).Bytes()}) {
			lost = append(lost, wire.LostTime{From: r.Taken, To: tism.Time(tables.SeqOf(key))})
		}
		return lost, nil
	})
}

// Restored returns when the store was last put back from a backup, or zero.
func (s *Store) Restored() (tism.Time, error) {
	return Read(s, func(tx *tables.Tx) (tism.Time, error) {
		for key := range tables.Rewinds.ScanKeys(tx.Tx, kv.Range{Backward: true}) {
			return tism.Time(tables.SeqOf(key)), nil
		}
		return 0, nil
	})
}
