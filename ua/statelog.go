package ua

import (
	"bytes"
	"errors"
	"io"

	"example.org/ums/internal/kv"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

// snapshotSlack is how much the state log may outweigh twice its last snapshot
// before the next is made. The work of snapshots thus follows that of writes.
const snapshotSlack = 256 << 10

// logState seals what this device has written to the shared state, and leaves
// it as chores.
func (s *session) logState() {
	if !s.agent.SendOnly() {
		s.logRecords(s.state.TakePending())
	}
}

func (s *session) logRecords(all [][]byte) (weight int64) {
	a := s.agent
	for _, record := range all {
		draft := tism.Draft{Summary: tism.Summary{Type: tism.State}, Created: a.now(), Body: bytes.NewReader(record)}
		sealed, err := a.sealSmall(draft, tism.NewKey())
		if s.Fail(err); err != nil {
			break
		}
		item, err := a.post(a.stateLog, sealed, target.Box{})
		if s.Fail(err); err != nil {
			break
		}
		s.enterRecord(item)
		chores.Put(s.Tx, s.number(), chore{Item: &item})
		weight += item.Weight()
	}
	return weight
}

// compactLog replaces a state log that has grown long by a snapshot. The removal
// names only entries that the snapshot covers, and is posted after it.
func (s *session) compactLog() {
	if s.agent.SendOnly() {
		return
	}
	last, _ := snapshots.Get(s.state, state.Key{})
	if s.progress().LogWeight <= 2*last+snapshotSlack {
		return
	}
	var covered []target.EntryID
	for _, key := range records.Keys(s.Tx, kv.Range{}) {
		covered = append(covered, target.EntryID(key))
	}
	snapshots.Set(s.state, state.Key{}, s.logRecords(s.state.Snapshot()))
	s.Fail(s.removeEntries(s.agent.stateLog, covered))
}

// enterRecord adds an item whose record has been merged.
func (s *session) enterRecord(item target.Item) {
	if id := item.Entry.ID(); s.enter(item, item.Entry.Pointer.TISM) {
		records.Put(s.Tx, id[:], item.Weight())
		s.advance(func(p *progress) { p.LogWeight += item.Weight() })
	}
}

func (s *session) forgetRecord(id target.EntryID) {
	if weight, ok := records.Get(s.Tx, id[:]); ok {
		records.Delete(s.Tx, id[:])
		s.advance(func(p *progress) { p.LogWeight -= weight })
	}
}

// mergeRecord takes in a post to the state log.
func (s *session) mergeRecord(item target.Item, post target.Post) error {
	if post.Type != tism.State || item.TISM.Large() || post.Author.Identity.Root != s.agent.Root() {
		return errors.New("not a record of this account's state")
	}
	record, err := io.ReadAll(post.Body(nil))
	if err != nil {
		return err
	}
	changed, err := s.state.Merge(record)
	if err != nil {
		return err
	}
	for _, field := range changed {
		if len(field.Row) != len(tism.ID{}) {
			continue
		}
		if _, ok := filings.Value(field); ok {
			s.shelve(tism.ID(field.Row))
		}
		if t, ok := hidden.Value(field); ok {
			s.hollow(t, target.EntryID(field.Row))
		}
	}
	s.enterRecord(item)
	return nil
}
