package replica

import (
	"bytes"
	"errors"
	"io"

	"example.org/ums/internal/kv"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// records has the weight of each live entry of the state log.
const records kv.Table[int64] = "records" // entry

// LogState seals what this device has written to the shared state, and leaves
// it as chores. That also happens by itself before any chore.
func (tx *Tx) LogState() {
	if !tx.Self.SendOnly() {
		tx.logRecords(tx.State.TakePending())
	}
}

func (tx *Tx) logRecords(all [][]byte) (weight int64) {
	for _, record := range all {
		item, err := tx.Self.sealRecord(record, tx.Self.StateLog)
		if tx.Fail(err); err != nil {
			break
		}
		tx.enterRecord(item)
		chores.Put(tx.DB, tx.Number(), chore{Item: &item})
		weight += item.Weight()
	}
	return weight
}

func (s *Self) sealRecord(record []byte, log *target.Access) (target.Item, error) {
	sealed, err := s.SealSmall(tism.Draft{Summary: tism.Summary{Type: tism.State}, Created: s.Now(), Body: bytes.NewReader(record)}, tism.NewKey())
	if err != nil {
		return target.Item{}, err
	}
	return s.Post(log, sealed, target.Box{})
}

// Reseal makes a new post to a state log, of the record in a post to one.
func (s *Self) Reseal(item target.Item, from, to *target.Access) (target.Item, error) {
	post, err := from.Open(item)
	if err != nil {
		return item, err
	}
	record, err := io.ReadAll(post.Body(nil))
	if err != nil {
		return item, err
	}
	return s.sealRecord(record, to)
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
			tx.hideLater(t, target.EntryID(field.Row))
		}
		if field.Table == string(titles) && len(field.Row) == len(target.ID{}) {
			tx.Index.Retitled(target.ID(field.Row))
		}
		tx.Index.Merged(field)
	}
	tx.enterRecord(item)
	return nil
}
