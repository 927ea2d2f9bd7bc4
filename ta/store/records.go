package store

import (
	"context"
	"errors"
	"time"

	"example.org/ums/contentlist"
	"example.org/ums/keys"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

func (tx *tx) records() recordbook.Book {
	return recordbook.Book{Tx: tx.Tx, Lists: tx.lists, Now: tx.now, Size: tx.directory, Ledger: recordLedger{tx}}
}

type recordLedger struct{ *tx }

func (l recordLedger) Afford(account keys.Name, cost int64) error {
	return l.afford(payer(account), cost, ordinary, yours)
}

func (l recordLedger) Charge(account keys.Name, amount int64) { l.charge(payer(account), amount) }

func (a *audit) records() {
	for account, used := range a.tx.records().Audit(a.fault) {
		a.usage[payer(account)] += used
	}
}

// ReadRecords runs f on a snapshot of the directory.
func ReadRecords[R any](s *Store, f func(recordbook.Book) (R, error)) (R, error) {
	return read(s, func(tx *tx) (R, error) { return f(tx.records()) })
}

// roomForRecord lets only removals use the disk's headroom.
func (tx *tx) roomForRecord(l record.Leased) error {
	if tx.spare < 0 && !l.Record.Removed {
		return diskFull(tx.domain)
	}
	return nil
}

// inTurn gives the book's wait its kind, and lets its place in the queue stand.
func (tx *tx) inTurn(err error) error {
	if wait, ok := errors.AsType[recordbook.Wait](err); ok {
		return lateRecord{wait, wire.Full.Errorf("the directory at %s has no room for this record yet; try again in a while, or with a shorter time to live", tx.domain)}
	}
	return err
}

type lateRecord struct {
	wait    recordbook.Wait
	refusal error
}

func (l lateRecord) Error() string   { return l.refusal.Error() }
func (l lateRecord) Unwrap() []error { return []error{l.refusal, errNoTurn} }

// AwaitTurn repeats a command while the directory has no room for its record. It gives up
// after a few seconds, or at once if that cannot be enough.
func AwaitTurn[R any](ctx context.Context, s *Store, command Command[R]) (R, error) {
	const patience, pause = 4 * time.Second, 100 * time.Millisecond
	for deadline := time.Now().Add(patience); ; {
		result, err := Do(s, command)
		late, waits := errors.AsType[lateRecord](err)
		if !waits || late.wait.AtLeast > time.Until(deadline) {
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, err
		case <-time.After(max(late.wait.AtLeast, pause)):
		}
	}
}

// AdmitRecord stores a put as a replica, in its client's turn.
type AdmitRecord struct {
	Client fair.Client
	Leased record.Leased
}

func (c AdmitRecord) apply(tx *tx) (wire.Nothing, error) {
	if err := tx.roomForRecord(c.Leased); err != nil {
		return wire.Nothing{}, err
	}
	tx.erased = tx.erased || c.Leased.Record.Removed
	return wire.Nothing{}, tx.inTurn(tx.records().Admit(c.Client, c.Leased))
}

// MergeRecords stores those that it can of the records that a member passes on.
type MergeRecords []AdmitRecord

func (c MergeRecords) apply(tx *tx) (_ wire.Nothing, refusal error) {
	for _, each := range c {
		err := tx.roomForRecord(each.Leased)
		if err == nil {
			tx.erased = tx.erased || each.Leased.Record.Removed
			err = tx.inTurn(tx.records().Merge(each.Client, each.Leased))
		}
		if err != nil {
			refusal = lateRecord{refusal: err} // The others stand.
		}
	}
	return wire.Nothing{}, refusal
}

// DropRecords forgets some that a replica has.
type DropRecords []contentlist.ID

//nolint:unparam // The results are those of every [Command].
func (c DropRecords) apply(tx *tx) (wire.Nothing, error) {
	for _, id := range c {
		tx.records().Drop(id)
	}
	return wire.Nothing{}, nil
}

// ClaimRecord takes a turn for a put that the agent is about to make as a keeper.
type ClaimRecord struct {
	Account keys.Name
	Leased  record.Leased
}

func (c ClaimRecord) apply(tx *tx) (wire.Nothing, error) {
	if err := tx.roomForRecord(c.Leased); err != nil {
		return wire.Nothing{}, err
	}
	return wire.Nothing{}, tx.inTurn(tx.records().Claim(c.Account, c.Leased))
}

// KeepRecords has the agent renew some records, or if one is refused, none.
type KeepRecords []recordbook.Kept

func (c KeepRecords) apply(tx *tx) (wire.Nothing, error) {
	for _, k := range c {
		if err := tx.records().Keep(k); err != nil {
			return wire.Nothing{}, err
		}
	}
	return wire.Nothing{}, nil
}

// ReleaseRecord has it stop renewing an owner's record in a slot, unless that is later than a serial.
type ReleaseRecord struct {
	Owner  recordbook.Owner
	Slot   record.Slot
	Serial tism.Time
}

//nolint:unparam // The results are those of every [Command].
func (c ReleaseRecord) apply(tx *tx) (wire.Nothing, error) {
	if k, ok := tx.records().Order(c.Owner, c.Slot); ok && k.Record.Serial <= c.Serial {
		tx.records().Release(c.Owner, c.Slot)
		tx.erased = true
	}
	return wire.Nothing{}, nil
}

// SettleRecord notes how a try at renewing one has gone.
type SettleRecord recordbook.Kept

//nolint:unparam // The results are those of every [Command].
func (c SettleRecord) apply(tx *tx) (wire.Nothing, error) {
	tx.records().Settle(recordbook.Kept(c))
	return wire.Nothing{}, nil
}
