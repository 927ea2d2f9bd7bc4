package store

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store/addressbook"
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
	s.reopen(func(c *Config) { flip(s.t, filepath.Join(c.Dir, File), some) })
}

func (s stocked) edit(change func(*kv.Tx)) {
	do(s.rig, improvised(func(tx *tx) error { change(tx.Tx); return nil }))
}

func TestCheckFindsEachKindOfDamage(t *testing.T) {
	cases := []struct {
		name, finding string
		damage        func(stocked)
	}{
		{"a box", "damaged record", func(s stocked) { s.flip(s.note.Entry.Box) }},
		{"an entry's signature", "does not match its hash, signature", func(s stocked) { s.flip(s.note.Entry.Signature[:]) }},
		{"a small body", "does not match its hash", func(s stocked) { s.flip(s.note.TISM.Small) }},
		{"a queued body", "does not match its hash", func(s stocked) { s.flip(s.queued.TISM.Small) }},
		{"a policy", "owner's signature", func(s stocked) { s.flip(s.alice.Own.Charter.Policy.Signature[:]) }},
		{"a card", "card of alice", func(s stocked) { s.flip(s.alice.Founding.Card.Signature[:]) }},
		{"a large body", "a chunk does not match", func(s stocked) { flip(s.t, s.bodyFile(s.large), s.large.Sealed[1]) }},
		{"a missing body", "body ", func(s stocked) { sample.Equal(s.t, "removing", os.Remove(s.bodyFile(s.large)), nil) }},
		{"usage", "use of quotas", func(s stocked) { s.edit(func(tx *kv.Tx) { usage.Put(tx, kv.Word("alice"), 1) }) }},
		{"a missing entry", "listed and missing", func(s stocked) {
			s.edit(func(tx *kv.Tx) { entries.Delete(tx, sample.IDs(s.note)[0][:]) })
		}},
		{"a missing message", "is missing", func(s stocked) {
			s.edit(func(tx *kv.Tx) { tisms.Delete(tx, s.note.Entry.Pointer.TISM[:]) })
		}},
		{"a missing event", "missing or wrong", func(s stocked) {
			s.edit(func(tx *kv.Tx) { events.Delete(tx, events.Keys(tx, everything)[0]) })
		}},
		{"a missing hold", "not counted", func(s stocked) {
			s.edit(func(tx *kv.Tx) { holds.Delete(tx, holds.Keys(tx, everything)[0]) })
		}},
		{"a lost place in the queue", "nor in the queue", func(s stocked) {
			s.edit(func(tx *kv.Tx) { queue.Delete(tx, queue.Keys(tx, everything)[0]) })
		}},
		{"a stray mark", "1 marks for 0", func(s stocked) {
			s.edit(func(tx *kv.Tx) { marks.Put(tx, markKey(s.alice.Own.ID, keys.Hash{1}), s.note.Entry.ID()) })
		}},
		{"a lost mark", "lost its mark", func(s stocked) {
			do(s.rig, imported(marked(s.alice.note(s.alice.Inbox), 1)))
			s.edit(func(tx *kv.Tx) { marks.Delete(tx, marks.Keys(tx, everything)[0]) })
		}},
		{"a wrong payer", "does not own its target", func(s stocked) {
			s.edit(func(tx *kv.Tx) {
				e, _ := entries.Get(tx, sample.IDs(s.note)[0][:])
				e.Payer = internetPayer("bob")
				entries.Put(tx, sample.IDs(s.note)[0][:], e)
			})
		}},
		{"a wrong inbox", "not the one on their card", func(s stocked) {
			s.edit(func(tx *kv.Tx) { accounts.Put(tx, kv.Word("alice"), account{Name: "alice", Inbox: s.alice.Own.ID}) })
		}},
		{"a stray seniority", "2 accounts have seniority", func(s stocked) {
			s.edit(func(tx *kv.Tx) { addressbook.Book{Tx: tx}.Join("bob", 1) })
		}},
		{"a member who is no user", "wrong name, domain or member", func(s stocked) {
			do(s.rig, AddAccount{Name: "bob"})
			do(s.rig, share("support", "", "bob"))
			s.edit(func(tx *kv.Tx) { accounts.Delete(tx, kv.Word("bob")) })
		}},
		{"a stray vault", "vault of bob", func(s stocked) {
			s.edit(func(tx *kv.Tx) { vaults.Put(tx, kv.Word("bob"), wire.Vault{Escrow: []byte{1}}) })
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
