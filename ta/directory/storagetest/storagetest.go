// Package storagetest checks that a [directory.Storage] keeps its contract.
package storagetest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"example.org/ums/contentlist"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/directory"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// Run compares storages with a plain map. Each that open returns must be empty, have
// room for a few hundred small records, and go by the real time if by any.
func Run(t *testing.T, open func(*testing.T) directory.Storage) {
	t.Run("random changes", func(t *testing.T) { randomChanges(newModel(t, open(t))) })
	t.Run("a removal outlasts its lease", func(t *testing.T) { removal(newModel(t, open(t))) })
	t.Run("puts side by side", func(t *testing.T) { sideBySide(newModel(t, open(t))) })
}

// model is a storage, and what it should have.
type model struct {
	*testing.T
	storage directory.Storage
	want    map[record.Slot]record.Leased
	known   []contentlist.ID // of every record that was ever given

	random  *rand.Rand
	now     tism.Time
	keeper  keys.Signer
	signers []keys.Signer
	keys    []record.Key
}

func newModel(t *testing.T, storage directory.Storage) *model {
	return &model{
		T: t, storage: storage, want: map[record.Slot]record.Leased{},
		random: rand.New(rand.NewPCG(1, 2)), now: tism.At(time.Now()),
		keeper: keys.Secret{1}.Signer(), signers: []keys.Signer{keys.Secret{2}.Signer(), keys.Secret{3}.Signer()},
		// Two share an arc, and the last is that of the only immutable value.
		keys: []record.Key{{0}, {0, 1}, {0xff, 0xff}, record.KeyOf([]byte("fixed"))},
	}
}

func (m *model) draw() record.Leased {
	ttl := time.Duration(1+m.random.IntN(100)) * time.Hour
	if m.random.IntN(10) == 0 {
		return record.NewImmutable([]byte("fixed")).Lease(m.signers[m.random.IntN(2)], m.now, ttl)
	}
	content := record.Content{Keeper: m.keeper.Public(), Serial: tism.Time(m.random.IntN(3)), Slot: record.Slot{
		Key: m.keys[m.random.IntN(len(m.keys))], Form: []record.Form{record.Plain, record.Signed}[m.random.IntN(2)],
		Nonce: record.Nonce{byte(m.random.IntN(2))},
	}}
	if content.Removed = content.Serial != 0 && m.random.IntN(3) == 0; !content.Removed {
		content.Value = fmt.Append(nil, m.random.IntN(1000))
	}
	return content.Sign(m.signers[m.random.IntN(2)]).Lease(m.keeper, m.now, ttl)
}

func (m *model) given(records ...record.Leased) {
	for _, l := range records {
		m.known = append(m.known, ring.ID(l))
		if held, ok := m.want[l.Record.Slot]; !ok || l.Compare(held) > 0 {
			m.want[l.Record.Slot] = l
		}
	}
}

func (m *model) admit(l record.Leased) {
	check.OK(m, m.storage.Admit(m.Context(), "a.example", l))
	m.given(l)
}

func (m *model) expire(now tism.Time) {
	check.OK(m, m.storage.Expire(m.Context(), now))
	maps.DeleteFunc(m.want, func(_ record.Slot, l record.Leased) bool { return l.KeptUntil() <= now })
}

// ids returns those of the wanted records that match, in the order of their slots.
func (m *model) ids(match func(record.Slot) bool) (ids []contentlist.ID) {
	for _, slot := range slices.SortedFunc(maps.Keys(m.want), directory.CompareSlots) {
		if match(slot) {
			ids = append(ids, ring.ID(m.want[slot]))
		}
	}
	return ids
}

func sorted(ids []contentlist.ID) []contentlist.ID {
	return slices.Compact(slices.SortedFunc(slices.Values(ids), contentlist.ID.Compare))
}

func (m *model) same(what string, got, want []contentlist.ID) {
	if m.Helper(); !slices.Equal(got, want) {
		m.Fatalf("%s: got %x, want %x", what, got, want)
	}
}

func (m *model) compare() {
	for _, key := range m.keys {
		for _, form := range []record.Form{record.Plain, record.Immutable, record.Signed} {
			for _, signer := range []keys.Public{{}, m.signers[0].Public(), m.signers[1].Public()} {
				q := record.Query{Key: key, Form: form, Signer: signer}
				m.compareScan(q, record.Slot{})
				m.compareScan(q, m.draw().Record.Slot)
				m.compareScan(q, record.Slot{Key: key, Form: form, Signer: m.signers[0].Public(), Nonce: record.Nonce{1}})
			}
		}
		var listed []contentlist.ID
		check.OK(m, m.storage.List(ring.ArcOf(key), func(list *contentlist.List) error {
			for id, err := range list.All() {
				if err != nil {
					return err
				}
				listed = append(listed, id)
			}
			return nil
		}))
		m.same("the list of an arc", listed, sorted(m.ids(func(s record.Slot) bool { return ring.ArcOf(s.Key) == ring.ArcOf(key) })))
	}
	var fetched []contentlist.ID
	for _, l := range check.Must(m.storage.Fetch(sorted(m.known)))(m) {
		check.Equal(m, "a fetched record against the one given", l.Compare(m.want[l.Record.Slot]), 0)
		fetched = append(fetched, ring.ID(l))
	}
	m.same("what is fetched", sorted(fetched), sorted(m.ids(func(record.Slot) bool { return true })))
}

func (m *model) compareScan(q record.Query, from record.Slot) {
	want := m.ids(func(s record.Slot) bool { return q.Matches(s) && directory.CompareSlots(s, from) >= 0 })
	for _, limit := range []int{1, len(want) + 1} {
		var got []contentlist.ID
		check.OK(m, m.storage.Scan(q, from, func(l record.Leased) bool {
			got = append(got, ring.ID(l))
			return len(got) < limit
		}))
		m.same(fmt.Sprintf("up to %d of %v from %v", limit, q, from), got, want[:min(limit, len(want))])
	}
}

func randomChanges(m *model) {
	m.compare()
	for step := range 60 {
		switch m.random.IntN(5) {
		case 0, 1:
			l := m.draw()
			m.admit(l)
			m.admit(l)
		case 2, 3:
			batch := []record.Leased{m.draw(), m.draw(), m.draw()}
			batch = append(batch, batch[0])
			check.OK(m, m.storage.Merge(m.Context(), "b.example", batch))
			m.given(batch...)
		default:
			ids := []contentlist.ID{{1}}
			for range min(3, len(m.known)) {
				ids = append(ids, m.known[m.random.IntN(len(m.known))])
			}
			check.OK(m, m.storage.Drop(m.Context(), ids))
			maps.DeleteFunc(m.want, func(_ record.Slot, l record.Leased) bool { return slices.Contains(ids, ring.ID(l)) })
		}
		if step%10 == 9 {
			m.compare()
		}
	}
	for _, after := range []time.Duration{0, 50 * time.Hour, record.Memory - time.Microsecond, record.Memory} {
		m.expire(m.now.Add(after))
		m.compare()
	}
	check.Equal(m, "records left at the end", len(m.want), 0)
}

func removal(m *model) {
	content := record.Content{Slot: record.Slot{Key: m.keys[0], Form: record.Plain}, Value: []byte("value"), Keeper: m.keeper.Public()}
	value := content.Sign(m.signers[0])
	content.Value, content.Serial, content.Removed = nil, m.now, true
	m.admit(value.Lease(m.keeper, m.now, time.Hour))
	m.admit(content.Sign(m.signers[0]).Lease(m.keeper, m.now, time.Hour))
	m.admit(value.Lease(m.keeper, m.now, record.MaxTTL))
	m.expire(m.now.Add(record.MaxTTL))
	m.compare()
	check.Equal(m, "removed", m.want[value.Slot].Record.Removed, true)
}

func sideBySide(m *model) {
	errs := make([]error, 24)
	var puts sync.WaitGroup
	for i := range errs {
		l := m.draw()
		m.given(l)
		puts.Go(func() { errs[i] = m.storage.Admit(m.Context(), "a.example", l) })
	}
	puts.Wait()
	for _, err := range errs {
		check.OK(m, err)
	}
	m.compare()
}
