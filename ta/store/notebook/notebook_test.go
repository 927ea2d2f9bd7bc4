package notebook

import (
	"errors"
	"maps"
	"path/filepath"
	"testing"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/tism/filter"
)

type ledger struct {
	full  bool
	usage map[Payer]int64
	due   map[string]tism.Time
}

func (l *ledger) Afford(Payer, int64) error {
	if l.full {
		return wire.Full.Errorf("alice's quota at a.example is full")
	}
	return nil
}

func (l *ledger) Charge(p Payer, amount int64) {
	if l.usage[p] += amount; l.usage[p] == 0 {
		delete(l.usage, p)
	}
}

func (l *ledger) Reschedule(key kv.Key, _, to tism.Time) { l.due[string(key)] = to }

// inBook runs a test in one transaction, and audits the result.
func inBook(t *testing.T, test func(Book, *ledger)) {
	db := check.Must(bbolt.Open(filepath.Join(t.TempDir(), "db"), 0o600, nil))(t)
	defer db.Close()
	bolt := check.Must(db.Begin(true))(t)
	defer func() { check.OK(t, bolt.Rollback()) }()
	check.OK(t, kv.Run(bolt, nil, func(tx *kv.Tx) error {
		l := &ledger{usage: map[Payer]int64{}, due: map[string]tism.Time{}}
		b := Book{tx, 1, l}
		test(b, l)
		check.Equal(t, "charges add up", maps.Equal(b.Audit(func(keys.Name) bool { return true }, t.Errorf), l.usage), true)
		return nil
	}))
}

func numbered(n int) wire.Note {
	return wire.Note{Nonce: keys.Hash{byte(n), byte(n >> 8)}, Sealed: []byte("?")}
}

func TestANoteIsKeptOnceAndFiledOnce(t *testing.T) {
	inBook(t, func(b Book, l *ledger) {
		in, admitted := wire.Pigeonhole{1}, 0
		admit := func() error { admitted++; return nil }
		check.OK(t, b.Open("alice", in, true))
		check.Is(t, "another's pigeonhole", b.Open("bob", in, true), wire.Exists)
		check.Is(t, "another's seat", b.Keep("bob", in, wire.Trail{}, numbered(1)), wire.NotFound)
		check.OK(t, errors.Join(b.Keep("alice", in, wire.Trail{7}, numbered(1)), b.Keep("alice", in, wire.Trail{}, numbered(1))))
		page := b.Waiting("alice", b.Filled("alice")...)
		check.Equal(t, "waiting", len(page), 1)
		id := page[0].ID
		check.Is(t, "a refused message", b.File("alice", id, nil, func() error { return wire.Full }), wire.Full)
		check.OK(t, errors.Join(b.File("bob", id, nil, admit), b.File("alice", id, []byte("memo"), admit), b.File("alice", id, nil, admit)))
		check.Equal(t, "messages", admitted, 1)
		check.OK(t, b.Keep("alice", in, wire.Trail{}, numbered(1)))
		check.Equal(t, "filled after a late retry", len(b.Filled("alice")), 0)
		check.Equal(t, "the way back", check.Must(b.WayBack("alice", id))(t).To, wire.Trail{7})
		for key := range maps.Clone(l.due) {
			b.Expire(kv.Key(key))
		}
		check.Equal(t, "payers in the end", len(l.usage), 0)
	})
}

func TestAFloodFillsOnlyItsOwnPigeonholeAndOnlyForADay(t *testing.T) {
	inBook(t, func(b Book, l *ledger) {
		flooded, other := wire.Pigeonhole{1}, wire.Pigeonhole{2}
		check.OK(t, errors.Join(b.Open("alice", flooded, true), b.Open("alice", other, true)))
		for n := range wire.MaxNotesADay {
			check.OK(t, b.Keep("alice", flooded, wire.Trail{}, numbered(n)))
		}
		more := numbered(wire.MaxNotesADay)
		check.Is(t, "one more", b.Keep("alice", flooded, wire.Trail{}, more), wire.Full)
		check.OK(t, b.Keep("alice", other, wire.Trail{}, more))
		check.Same(t, "filled", b.Filled("alice"), []wire.Pigeonhole{flooded, other})
		b.Now, l.full = b.Now.Add(day), true
		check.Equal(t, "with a full quota", b.Keep("alice", flooded, wire.Trail{}, more).Error(), "they have no room for more just now")
		l.full = false
		check.OK(t, b.Keep("alice", flooded, wire.Trail{}, more))
	})
}

func TestOffersAreBoundedAndANewKeyRevivesNone(t *testing.T) {
	inBook(t, func(b Book, _ *ledger) {
		change := func(n int) wire.OfferChange {
			return wire.OfferChange{Pigeonhole: wire.Pigeonhole{byte(n)}, Filter: check.Sure(filter.Parse("n = 1"))}
		}
		for n := range wire.MaxOffers {
			check.OK(t, b.SetOffer("alice", change(n)))
		}
		check.Is(t, "one more", b.SetOffer("alice", change(wire.MaxOffers)), wire.TooLarge)
		check.Is(t, "another's", b.SetOffer("bob", wire.OfferChange{}), wire.Exists)
		b.Outdate("alice")
		check.OK(t, b.SetOffer("alice", wire.OfferChange{}))
		for n := range wire.MaxOffers {
			_, stale := b.Care("alice")
			check.Equal(t, "stale", stale, true)
			fresh := change(n)
			fresh.Stale = true
			check.OK(t, b.SetOffer("alice", fresh))
		}
		_, stale := b.Care("alice")
		check.Equal(t, "stale in the end", stale, false)
		check.Equal(t, "offers", len(b.Offers("alice")), wire.MaxOffers-1)
		check.Same(t, "offering", b.Offering(), []keys.Name{"alice"})
	})
}
