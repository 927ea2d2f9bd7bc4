package sim

import (
	"context"
	"maps"
	"slices"
	"sync"

	"example.org/ums/contentlist"
	"example.org/ums/ta/directory"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// Memory is a [directory.Storage] with no disk and no bound. The zero value is empty.
type Memory struct {
	mu    sync.Mutex
	byKey map[record.Key][]*entry // in the order of their slots
	byID  map[contentlist.ID]*entry
	lists [ring.Arcs]*contentlist.List
	// soonest has for each arc a time before which nothing in it expires.
	soonest [ring.Arcs]tism.Time
}

type entry struct {
	record.Leased
	id contentlist.ID
}

func bySlot(e *entry, slot record.Slot) int { return directory.CompareSlots(e.Record.Slot, slot) }

// Admit stores a record at once.
func (m *Memory) Admit(_ context.Context, _ fair.Client, l record.Leased) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.store(l)
}

// Merge stores records.
func (m *Memory) Merge(ctx context.Context, from fair.Client, records []record.Leased) error {
	for _, l := range records {
		if err := m.Admit(ctx, from, l); err != nil {
			return err
		}
	}
	return nil
}

func (m *Memory) store(l record.Leased) error {
	if m.byKey == nil {
		m.byKey, m.byID = map[record.Key][]*entry{}, map[contentlist.ID]*entry{}
	}
	key := l.Record.Slot.Key
	at, found := slices.BinarySearchFunc(m.byKey[key], l.Record.Slot, bySlot)
	if found {
		held := m.byKey[key][at]
		if held.Lease == l.Lease || held.Compare(l) > 0 {
			return nil
		}
		if err := m.forget(held.id); err != nil {
			return err
		}
	}
	e, arc := &entry{l, ring.ID(l)}, ring.ArcOf(key)
	m.byKey[key], m.byID[e.id] = slices.Insert(m.byKey[key], at, e), e
	m.soonest[arc] = min(m.soonest[arc], l.KeptUntil())
	_, err := m.list(arc).Add(e.id)
	return err
}

func (m *Memory) forget(id contentlist.ID) error {
	e := m.byID[id]
	if e == nil {
		return nil
	}
	key := e.Record.Slot.Key
	delete(m.byID, id)
	if m.byKey[key] = slices.DeleteFunc(m.byKey[key], func(other *entry) bool { return other == e }); len(m.byKey[key]) == 0 {
		delete(m.byKey, key)
	}
	_, err := m.list(ring.ArcOf(key)).Remove(id)
	return err
}

// list is never flushed, so it stays whole in memory.
func (m *Memory) list(arc ring.Arc) *contentlist.List {
	if m.lists[arc] == nil {
		m.lists[arc] = contentlist.Open(contentlist.Memory{})
	}
	return m.lists[arc]
}

// Drop forgets records.
func (m *Memory) Drop(_ context.Context, ids []contentlist.ID) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.drop(ids)
}

func (m *Memory) drop(ids []contentlist.ID) error {
	for _, id := range ids {
		if err := m.forget(id); err != nil {
			return err
		}
	}
	return nil
}

// Expire forgets the records whose time has come.
func (m *Memory) Expire(_ context.Context, now tism.Time) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	var due []contentlist.ID
	for arc := range m.soonest {
		if m.soonest[arc] > now {
			continue
		}
		m.soonest[arc] = tism.MaxTime
		for id, err := range m.list(ring.Arc(arc)).All() {
			if err != nil {
				return err
			}
			if until := ring.KeptUntil(id); until > now {
				m.soonest[arc] = until
				break
			}
			due = append(due, id)
		}
	}
	return m.drop(due)
}

// Scan yields the records that match a query.
func (m *Memory) Scan(q record.Query, from record.Slot, yield func(record.Leased) bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	entries := m.byKey[q.Key]
	if from != (record.Slot{}) {
		at, _ := slices.BinarySearchFunc(entries, from, bySlot)
		entries = entries[at:]
	}
	for _, e := range entries {
		if q.Matches(e.Record.Slot) && !yield(e.Leased) {
			break
		}
	}
	return nil
}

// Fetch returns records by their IDs.
func (m *Memory) Fetch(ids []contentlist.ID) (records []record.Leased, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, id := range ids {
		if e := m.byID[id]; e != nil {
			records = append(records, e.Leased)
		}
	}
	return records, nil
}

// List calls f with the list of an arc.
func (m *Memory) List(arc ring.Arc, f func(*contentlist.List) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return f(m.list(arc))
}

// All returns every record, in the order of their slots.
func (m *Memory) All() []record.Leased {
	m.mu.Lock()
	defer m.mu.Unlock()
	all := make([]record.Leased, 0, len(m.byID))
	for _, e := range slices.SortedFunc(maps.Values(m.byID), func(a, b *entry) int { return bySlot(a, b.Record.Slot) }) {
		all = append(all, e.Leased)
	}
	return all
}
