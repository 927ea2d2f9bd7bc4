package records

import (
	"context"
	"errors"
	"time"

	"example.org/ums/contentlist"
	"example.org/ums/keys"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// Read runs f on a snapshot of the directory.
func Read[R any](s *store.Store, f func(recordbook.Book) (R, error)) (R, error) {
	return store.Read(s, func(tx *tables.Tx) (R, error) { return f(tx.Records()) })
}

// roomForRecord lets only removals use the disk's headroom.
func roomForRecord(tx *tables.Tx, l record.Leased) error {
	if tx.Spare < 0 && !l.Record.Removed {
		return tables.DiskFull(tx.Domain)
	}
	return nil
}

// inTurn gives the book's wait its kind, and lets its place in the queue stand.
func inTurn(tx *tables.Tx, err error) error {
	if wait, ok := errors.AsType[recordbook.Wait](err); ok {
		return lateRecord{wait, wire.Full.Errorf("the directory at %s has no room for this record yet; try again in a while, or with a shorter time to live", tx.Domain)}
	}
	return err
}

type lateRecord struct {
	wait    recordbook.Wait
	refusal error
}

func (l lateRecord) Error() string   { return l.refusal.Error() }
func (l lateRecord) Unwrap() []error { return []error{l.refusal, tables.ErrNoTurn} }

// AwaitTurn repeats a command while the directory has no room for its record. It gives up
// after a few seconds, or at once if that cannot be enough.
func AwaitTurn[R any](ctx context.Context, s *store.Store, command store.Command[R]) (R, error) {
	const patience, pause = 4 * time.Second, 100 * time.Millisecond
	for deadline := time.Now().Add(patience); ; {
		result, err := store.Do(s, command)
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

// Apply implements [store.Command].
func (c AdmitRecord) Apply(tx *tables.Tx) (wire.Nothing, error) {
	if err := roomForRecord(tx, c.Leased); err != nil {
		return wire.Nothing{}, err
	}
	tx.Erased = tx.Erased || c.Leased.Record.Removed
	return wire.Nothing{}, inTurn(tx, tx.Records().Admit(c.Client, c.Leased))
}

// MergeRecords stores those that it can of the records that a member passes on.
type MergeRecords []AdmitRecord

// Apply implements [store.Command].
func (c MergeRecords) Apply(tx *tables.Tx) (_ wire.Nothing, refusal error) {
	for _, each := range c {
		err := roomForRecord(tx, each.Leased)
		if err == nil {
			tx.Erased = tx.Erased || each.Leased.Record.Removed
			err = inTurn(tx, tx.Records().Merge(each.Client, each.Leased))
		}
		if err != nil {
			refusal = lateRecord{refusal: err} // The others stand.
		}
	}
	return wire.Nothing{}, refusal
}

// DropRecords forgets some that a replica has.
type DropRecords []contentlist.ID

// Apply implements [store.Command].
func (c DropRecords) Apply(tx *tables.Tx) (wire.Nothing, error) {
	for _, id := range c {
		tx.Records().Drop(id)
	}
	return wire.Nothing{}, nil
}

// ClaimRecord takes a turn for a put that the agent is about to make as a keeper.
type ClaimRecord struct {
	Account keys.Name
	Leased  record.Leased
}

// Apply implements [store.Command].
func (c ClaimRecord) Apply(tx *tables.Tx) (wire.Nothing, error) {
	if err := roomForRecord(tx, c.Leased); err != nil {
		return wire.Nothing{}, err
	}
	return wire.Nothing{}, inTurn(tx, tx.Records().Claim(c.Account, c.Leased))
}

// KeepRecords has the agent renew some records, or if one is refused, none.
type KeepRecords []recordbook.Kept

// Apply implements [store.Command].
func (c KeepRecords) Apply(tx *tables.Tx) (wire.Nothing, error) {
	for _, k := range c {
		if err := tx.Records().Keep(k); err != nil {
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

// Apply implements [store.Command].
func (c ReleaseRecord) Apply(tx *tables.Tx) (wire.Nothing, error) {
	if k, ok := tx.Records().Order(c.Owner, c.Slot); ok && k.Record.Serial <= c.Serial {
		tx.Records().Release(c.Owner, c.Slot)
		tx.Erased = true
	}
	return wire.Nothing{}, nil
}

// SettleRecord notes how a try at renewing one has gone.
type SettleRecord recordbook.Kept

// Apply implements [store.Command].
func (c SettleRecord) Apply(tx *tables.Tx) (wire.Nothing, error) {
	tx.Records().Settle(recordbook.Kept(c))
	return wire.Nothing{}, nil
}
