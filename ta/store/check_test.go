package store_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/addressbook"
	"example.org/ums/ta/store/outbound"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func (r *rig) bodyFile(m sample.Message) string {
	return filepath.Join(string(r.Bodies), m.ID().String())
}

// flip changes one bit in each place where a file has some bytes.
func flip(t *testing.T, path string, some []byte) {
	t.Helper()
	data, flipped := check.Sure(os.ReadFile(path)), bytes.Clone(some)
	flipped[len(flipped)/2] ^= 1
	sample.Equal(t, "the bytes are in the file", bytes.Contains(data, some), true)
	sample.Equal(t, "writing", os.WriteFile(path, bytes.ReplaceAll(data, some, flipped), 0o600), nil)
}

// stocked is a store with one of everything that can be damaged.
type stocked struct {
	*rig
	alice        *user
	note, queued target.Item
	large        sample.Message
}

func stock(t *testing.T) stocked {
	s := stocked{rig: newRig(t)}
	s.alice = s.join("alice", roomy)
	own, far := s.alice.Own, sample.NewTarget(elsewhere, tism.Keep, forever)
	s.note, s.queued, s.large = s.alice.note(own), s.alice.note(far), s.alice.upload()
	do(s.rig, s.alice.submit(own.Own(s.note), own.Own(s.alice.Post(own, s.large, s.now())), far.Tracked(s.queued)))
	found := s.check()
	sample.Equal(t, "faults, targets, entries, messages and bodies",
		[5]int{found.Faults, found.Targets, found.Entries, found.TISMs, found.Bodies}, [5]int{0, 3, 2, 3, 1})
	return s
}

func (s stocked) flip(some []byte) {
	s.reopen(func(c *store.Config) { flip(s.t, filepath.Join(c.Dir, store.File), some) })
}

func (s stocked) edit(change func(*kv.Tx)) {
	do(s.rig, improvised(func(tx *tables.Tx) error { change(tx.Tx); return nil }))
}

// alter changes a record as a mistake in the program would, checksums and all.
func alter[V any](s stocked, table kv.Table[V], key kv.Key, change func(*V)) {
	s.edit(func(tx *kv.Tx) {
		value, _ := table.Get(tx, key)
		change(&value)
		table.Put(tx, key, value)
	})
}

func TestCheckFindsEachKindOfDamage(t *testing.T) {
	cases := []struct {
		name, finding string
		damage        func(stocked)
	}{
		{"a box", "entry ", func(s stocked) { s.flip(s.note.Entry.Box) }},
		{"a small body", "held for alice", func(s stocked) { s.flip(s.note.TISM.Small) }},
		{"a queued body", "held for alice", func(s stocked) { s.flip(s.queued.TISM.Small) }},
		{"a policy", `table "targets"`, func(s stocked) { s.flip(s.alice.Own.Charter.Policy.Signature[:]) }},
		{"a card", ": alice", func(s stocked) { s.flip(s.alice.Founding.Card.Signature[:]) }},
		{"a false entry", "does not match its hash, signature", func(s stocked) {
			alter(s, tables.Entries, sample.IDs(s.note)[0][:], func(e *tables.Entry) { e.Entry.Signature[0]++ })
		}},
		{"a false message", "does not match its hash", func(s stocked) {
			alter(s, tables.TISMs, s.queued.Entry.Pointer.TISM[:], func(t *tism.TISM) { t.Small[0]++ })
		}},
		{"a false policy", "owner's signature", func(s stocked) {
			alter(s, tables.Targets, s.alice.Own.ID[:], func(t *tables.Target) { t.Charter.Policy.Signature[0]++ })
		}},
		{"a false card", "card of alice", func(s stocked) {
			alter(s, tables.Cards, kv.Word("alice"), func(c *target.Card) { c.Signature[0]++ })
		}},
		{"a large body", "a chunk does not match", func(s stocked) { flip(s.t, s.bodyFile(s.large), s.large.Sealed[1]) }},
		{"a missing body", "body ", func(s stocked) { sample.Equal(s.t, "removing", os.Remove(s.bodyFile(s.large)), nil) }},
		{"usage", "use of quotas", func(s stocked) { s.edit(func(tx *kv.Tx) { tables.Usage.Put(tx, kv.Word("alice"), 1) }) }},
		{"a missing entry", "listed and missing", func(s stocked) {
			s.edit(func(tx *kv.Tx) { tables.Entries.Delete(tx, sample.IDs(s.note)[0][:]) })
		}},
		{"a missing message", "is missing", func(s stocked) {
			s.edit(func(tx *kv.Tx) { tables.TISMs.Delete(tx, s.note.Entry.Pointer.TISM[:]) })
		}},
		{"a missing event", "missing or wrong", func(s stocked) {
			s.edit(func(tx *kv.Tx) { tables.Events.Delete(tx, tables.Events.Keys(tx, tables.Everything)[0]) })
		}},
		{"a missing hold", "not counted", func(s stocked) {
			s.edit(func(tx *kv.Tx) { tables.Holds.Delete(tx, tables.Holds.Keys(tx, tables.Everything)[0]) })
		}},
		{"a lost place in the queue", "nor in the queue", func(s stocked) {
			s.edit(func(tx *kv.Tx) { tables.Queue.Delete(tx, tables.Queue.Keys(tx, tables.Everything)[0]) })
		}},
		{"a stray mark", "1 marks for 0", func(s stocked) {
			s.edit(func(tx *kv.Tx) { tables.Marks.Put(tx, tables.MarkKey(s.alice.Own.ID, keys.Hash{1}), s.note.Entry.ID()) })
		}},
		{"a lost mark", "lost its mark", func(s stocked) {
			do(s.rig, imported(marked(s.alice.note(s.alice.Inbox), 1)))
			s.edit(func(tx *kv.Tx) { tables.Marks.Delete(tx, tables.Marks.Keys(tx, tables.Everything)[0]) })
		}},
		{"a wrong payer", "does not own its target", func(s stocked) {
			s.edit(func(tx *kv.Tx) {
				e, _ := tables.Entries.Get(tx, sample.IDs(s.note)[0][:])
				e.Payer = tables.InternetPayer("bob")
				tables.Entries.Put(tx, sample.IDs(s.note)[0][:], e)
			})
		}},
		{"a wrong inbox", "not the one on their card", func(s stocked) {
			s.edit(func(tx *kv.Tx) {
				tables.Accounts.Put(tx, kv.Word("alice"), tables.Account{Name: "alice", Inbox: s.alice.Own.ID})
			})
		}},
		{"a stray seniority", "2 accounts have seniority", func(s stocked) {
			s.edit(func(tx *kv.Tx) { addressbook.Book{Tx: tx}.Join("bob", 1) })
		}},
		{"a member who is no user", "wrong name, domain or member", func(s stocked) {
			do(s.rig, users.AddAccount{Name: "bob"})
			do(s.rig, share("support", "", "bob"))
			s.edit(func(tx *kv.Tx) { tables.Accounts.Delete(tx, kv.Word("bob")) })
		}},
		{"a stray vault", "vault of bob", func(s stocked) {
			s.edit(func(tx *kv.Tx) { tables.Vaults.Put(tx, kv.Word("bob"), wire.Vault{Escrow: []byte{1}}) })
		}},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := stock(t)
			s.damaged = true
			c.damage(s)
			if found := strings.Join(s.check().Damage, "\n"); !strings.Contains(found, c.finding) {
				t.Errorf("the check finds %q, want %q", found, c.finding)
			}
		})
	}
}

// ruin damages more of a record than its checksums can put right.
func (s stocked) ruin(table string, key kv.Key) {
	var value []byte
	check.OK(s.t, s.DB().View(func(bolt *bbolt.Tx) error {
		key, value = bolt.Bucket([]byte(table)).Cursor().Seek(key)
		key, value = bytes.Clone(key), bytes.Clone(value)
		return nil
	}))
	value[0]++
	value[len(value)-1]++
	check.OK(s.t, s.DB().Update(func(bolt *bbolt.Tx) error { return bolt.Bucket([]byte(table)).Put(key, value) }))
}

func TestWhatIsDerivedIsRebuilt(t *testing.T) {
	for name, damage := range map[string]func(stocked){
		"a list's node":       func(s stocked) { s.ruin(kv.ListsTable, s.alice.Own.ID[:]) },
		"an unreadable usage": func(s stocked) { s.ruin(string(tables.Usage), kv.Word("alice")) },
		"a backlog":           func(s stocked) { s.ruin(string(tables.Backlogs), nil) },
		"a wrong usage":       func(s stocked) { alter(s, tables.Usage, kv.Word("alice"), func(used *int64) { *used += 7 }) },
	} {
		t.Run(name, func(t *testing.T) {
			s := stock(t)
			damage(s)
			found := s.check()
			sample.Equal(t, "faults, and those that can be mended", [2]int{found.Faults, found.Mendable}, [2]int{1, 1})
			check.Sure(s.Mend(t.Context(), store.Thorough))
			sample.Equal(t, "faults afterwards", s.check().Faults, 0)
		})
	}
}

func TestOnlyTheRightCopyReplacesWhatIsLost(t *testing.T) {
	s := stock(t)
	s.ruin(string(tables.Entries), sample.IDs(s.note)[0][:])
	s.ruin(string(tables.TISMs), s.queued.Entry.Pointer.TISM[:])
	flip(t, s.bodyFile(s.large), s.large.Sealed[1])
	sample.Equal(t, "losses", check.Sure(s.Mend(t.Context(), store.Thorough)).Replaceable, 3)

	due := check.Sure(outbound.DueFor(s.Store, elsewhere, func(target.EntryID) bool { return false }))
	sample.Equal(t, "the damaged post waits", len(due.Items) == 0 && due.Next != 0, true)

	forged, other := s.note.Entry, *s.queued.TISM
	forged.Box, other.Small = []byte("another box"), []byte("another body")
	check.Is(t, "a false entry", s.Replace(wire.Replacement{Entry: &forged}), wire.Invalid)
	check.Is(t, "a false chunk", s.Replace(wire.Replacement{Chunk: &wire.Chunk{TISM: s.large.ID(), Index: 1, Data: s.large.Sealed[0]}}), wire.Invalid)
	check.OK(t, s.Replace(wire.Replacement{TISM: &other}))
	sample.Equal(t, "faults after false copies", s.check().Faults, 3)

	check.OK(t, s.Replace(wire.Replacement{Entry: &s.note.Entry}))
	check.OK(t, s.Replace(wire.Replacement{TISM: s.queued.TISM}))
	check.OK(t, s.Replace(wire.Replacement{Chunk: &wire.Chunk{TISM: s.large.ID(), Index: 1, Data: s.large.Sealed[1]}}))
	sample.Equal(t, "faults after true ones", s.check().Faults, 0)
	sample.Equal(t, "wounds", len(check.Sure(s.Wounds(wire.Loss{}))), 0)
}
