package index

import (
	"context"
	"errors"
	"io"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

var errAway = errors.New("the body is out of reach")

// mailbox is an index on a real file, with its mail in memory.
type mailbox struct {
	Index
	t      testing.TB
	db     *bbolt.DB
	now    atomic.Int64
	opened atomic.Int64

	mu       sync.Mutex // guards what follows
	mail     map[tism.ID]string
	away     map[tism.ID]bool
	count    int
	warnings []error
}

func newMailbox(t testing.TB) *mailbox {
	db, err := kv.Open(filepath.Join(t.TempDir(), "cache.db"), &bbolt.Options{NoSync: true, NoGrowSync: true})
	check.OK(t, err)
	t.Cleanup(func() { db.Close() })
	cipher := keys.NewSecret().Cipher("cache")
	m := &mailbox{t: t, db: db, mail: map[tism.ID]string{}, away: map[tism.ID]bool{}}
	m.Index = Index{
		View: func(f func(*kv.Tx) error) error {
			return db.View(func(tx *bbolt.Tx) error { return kv.Run(tx, &cipher, f) })
		},
		Update: func(f func(*kv.Tx) error) error {
			return db.Update(func(tx *bbolt.Tx) error { return kv.Run(tx, &cipher, f) })
		},
		Mail:     oneByOne(m.open),
		Now:      func() tism.Time { return tism.Time(m.now.Load()) },
		Warn:     func(err error) { m.mu.Lock(); defer m.mu.Unlock(); m.warnings = append(m.warnings, err) },
		Progress: func(int, int) {},
	}
	return m
}

func oneByOne(open func(context.Context, tism.ID) (*io.SectionReader, error)) func(context.Context, []tism.ID) iter.Seq2[*io.SectionReader, error] {
	return func(ctx context.Context, ids []tism.ID) iter.Seq2[*io.SectionReader, error] {
		return func(yield func(*io.SectionReader, error) bool) {
			for _, id := range ids {
				if !yield(open(ctx, id)) {
					return
				}
			}
		}
	}
}

func (m *mailbox) open(_ context.Context, id tism.ID) (*io.SectionReader, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.opened.Add(1)
	text, ok := m.mail[id]
	if !ok || m.away[id] {
		return nil, errAway
	}
	return io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))), nil
}

func (m *mailbox) add(texts ...string) (ids []tism.ID) {
	m.mu.Lock()
	for _, text := range texts {
		m.count++
		id := tism.NewID(tism.Time(m.count), keys.Sum("test", []byte(strconv.Itoa(m.count))))
		m.mail[id], ids = text, append(ids, id)
	}
	m.mu.Unlock()
	check.OK(m.t, m.apply(func(tx *kv.Tx) {
		for _, id := range ids {
			Add(tx, id)
		}
	}))
	return ids
}

func (m *mailbox) remove(id tism.ID) {
	check.OK(m.t, m.apply(func(tx *kv.Tx) { Remove(tx, id) }))
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.mail, id)
}

func (m *mailbox) ids() []tism.ID {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.SortedFunc(maps.Keys(m.mail), tism.ID.Compare)
}

// settle steps until there is no more to do, and returns how many steps that took.
func (m *mailbox) settle() int {
	for steps := range 100_000 {
		more, err := m.Step(m.t.Context())
		if check.OK(m.t, err); !more {
			return steps
		}
	}
	m.t.Fatal("the steps never end")
	return 0
}

func chooseAll(ids []tism.ID) ([]tism.ID, error) { return ids, nil }

func chooseNone([]tism.ID) ([]tism.ID, error) { return nil, nil }

func (m *mailbox) find(queries ...Query) []tism.ID { return m.findAfter(chooseAll, queries...) }

func (m *mailbox) findAfter(choose func([]tism.ID) ([]tism.ID, error), queries ...Query) []tism.ID {
	m.t.Helper()
	s, err := m.Search(m.t.Context(), queries, choose)
	check.OK(m.t, err)
	ids, err := s.Matching(m.t.Context(), s.Candidates())
	check.OK(m.t, err)
	return ids
}

func (m *mailbox) segments() (all []segment) {
	check.OK(m.t, m.peek(func(tx *kv.Tx) { all = segments.Values(tx, kv.Range{}) }))
	return all
}

// check verifies what always holds between the tables.
func (m *mailbox) check() {
	m.t.Helper()
	check.OK(m.t, m.peek(func(tx *kv.Tx) {
		living, lists, rolls, last := 0, 0, 0, batchNumber(0)
		all := segments.Values(tx, kv.Range{})
		for _, s := range all {
			r, held := s.open(tx), 0
			for i := range slot(s.Slots) {
				if r.holds(r.id(i)) {
					held++
				}
			}
			if held != s.Slots-s.Dead || s.First <= last || s.Last < s.First {
				m.t.Errorf("%+v, after batch %d, holds %d messages", s, last, held)
			}
			living, lists, rolls, last = living+held, lists+len(r.directory), rolls+len(r.rolls), s.Last
		}
		count := func(t kv.Table[[]byte]) int { return t.Count(tx, kv.Range{}) }
		if count(listPages) != lists || count(rollPages) != rolls || directories.Count(tx, kv.Range{}) != len(all) {
			m.t.Error("some pages belong to no segment")
		}
		if kept, waits := records.Count(tx, kv.Range{}), waiting.Count(tx, kv.Range{}); kept != living || kept+waits != len(m.ids()) {
			m.t.Errorf("of %d messages %d wait, %d have records and %d are in segments", len(m.ids()), waits, kept, living)
		}
	}))
}
