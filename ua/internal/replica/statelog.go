package replica

import (
	"bytes"
	"errors"
	"io"

	"example.org/ums/internal/kv"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

const (
	// records has the weight of each live entry of the state log.
	records kv.Table[int64] = "records" // entry
	// snapshots has one row: the weight of the latest.
	snapshots state.Table[int64] = "snapshot"
)

// snapshotSlack is how much the state log may outweigh twice its last snapshot
// before the next is made. The work of snapshots thus follows that of writes.
const snapshotSlack = 256 << 10

// logState seals what this device has written to the shared state, and leaves
// it as chores.
func (tx *Tx) logState() {
	if !tx.Self.SendOnly() {
		tx.logRecords(tx.State.TakePending())
	}
}

func (tx *Tx) logRecords(all [][]byte) (weight int64) {
	for _, record := range all {
		item, err := tx.Self.sealRecord(record)
		if tx.Fail(err); err != nil {
			break
		}
		tx.enterRecord(item)
		chores.Put(tx.DB, tx.Number(), chore{Item: &item})
		weight += item.Weight()
	}
	return weight
}

func (s *Self) sealRecord(record []byte) (target.Item, error) {
	sealed, err := s.SealSmall(tism.Draft{Summary: tism.Summary{Type: tism.State}, Created: s.Now(), Body: bytes.NewReader(record)}, tism.NewKey())
	if err != nil {
		return target.Item{}, err
	}
	return s.Post(s.StateLog, sealed, target.Box{})
}

func (s *Self) resealRecord(item target.Item) (target.Item, error) {
	post, err := s.StateLog.Open(item)
	if err != nil {
		return item, err
	}
	record, err := io.ReadAll(post.Body(nil))
	if err != nil {
		return item, err
	}
	return s.sealRecord(record)
}

// compactLog replaces a state log that has grown long by a snapshot. The removal
// names only entries that the snapshot covers, and is posted after it.
func (tx *Tx) compactLog() {
	last, _ := snapshots.Get(tx.State, state.Key{})
	if tx.Progress().LogWeight <= 2*last+snapshotSlack {
		return
	}
	var covered []target.EntryID
	for _, key := range records.Keys(tx.DB, kv.Range{}) {
		covered = append(covered, target.EntryID(key))
	}
	snapshots.Set(tx.State, state.Key{}, tx.logRecords(tx.State.Snapshot()))
	tx.Remove(tx.Self.StateLog, covered)
}

// enterRecord adds an item whose record has been merged.
func (tx *Tx) enterRecord(item target.Item) {
	if id := item.Entry.ID(); tx.Enter(item) {
		records.Put(tx.DB, id[:], item.Weight())
		tx.Advance(func(p *Progress) { p.LogWeight += item.Weight() })
	}
}

func (tx *Tx) forgetRecord(id target.EntryID) {
	if weight, ok := records.Get(tx.DB, id[:]); ok {
		records.Delete(tx.DB, id[:])
		tx.Advance(func(p *Progress) { p.LogWeight -= weight })
	}
}

// MergeRecord takes in a post to the state log.
func (tx *Tx) MergeRecord(item target.Item, post target.Post) error {
	if post.Type != tism.State || item.TISM.Large() || post.Author.Identity.Root != tx.Self.Root() {
		return errors.New("not a record of this account's state")
	}
	record, err := io.ReadAll(post.Body(nil))
	if err != nil {
		return err
	}
	changed, err := tx.State.Merge(record)
	if err != nil {
		return err
	}
	for _, field := range changed {
		if t, ok := hidden.Value(field); ok && len(field.Row) == len(target.EntryID{}) {
			tx.hollow(t, target.EntryID(field.Row))
		}
		tx.Index.Merged(field)
	}
	tx.enterRecord(item)
	return nil
}
