package hookbook

import (
	"encoding/binary"
	"path/filepath"
	"testing"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// inBook runs a test in one transaction, and audits the result.
func inBook(t *testing.T, test func(Book)) {
	db := check.Must(bbolt.Open(filepath.Join(t.TempDir(), "db"), 0o600, nil))(t)
	defer db.Close()
	bolt := check.Must(db.Begin(true))(t)
	defer func() { check.OK(t, bolt.Rollback()) }()
	check.OK(t, kv.Run(bolt, nil, func(tx *kv.Tx) error {
		test(Book{tx})
		Book{tx}.Audit(func(keys.Name) bool { return true }, t.Errorf)
		return nil
	}))
}

func numbered(n int) (hash keys.Hash) {
	binary.BigEndian.PutUint64(hash[:], uint64(n+1))
	return hash
}

func move(id keys.Hash, was, to byte) wire.HookChange {
	return wire.HookChange{Hook: wire.Hook{ID: id, Target: target.ID{to}}, Was: target.ID{was}}
}

func TestOnlyItsOwnerChangesAHookAndOnlyFromWhatTheySaw(t *testing.T) {
	inBook(t, func(b Book) {
		id := numbered(0)
		check.OK(t, b.Put("alice", move(id, 0, 1)))
		check.Is(t, "another's", b.Put("bob", move(id, 1, 2)), wire.Exists)
		b.Remove("bob", id)
		check.OK(t, b.Put("alice", move(id, 0, 3)))
		check.Equal(t, "its target", check.Sure(b.Find(id)).Target, target.ID{1})
		b.Remove("alice", id)
		check.OK(t, b.Put("alice", move(id, 1, 2)))
		check.Is(t, "a late move of a removed hook", check.Err(b.Find(id)), wire.NotFound)
	})
}

func TestHooksAndTheirKeysAreBounded(t *testing.T) {
	inBook(t, func(b Book) {
		for n := range wire.MaxHooks {
			check.OK(t, b.Put("alice", move(numbered(n), 0, 1)))
		}
		check.Is(t, "one more", b.Put("alice", move(numbered(wire.MaxHooks), 0, 1)), wire.TooLarge)
		b.Remember(numbered(1), numbered(0), Receipt{})
		b.Remove("alice", numbered(1))
		for n := range wire.MaxHookKeys + 2 {
			b.Remember(numbered(0), numbered(n), Receipt{Content: numbered(n)})
		}
		for n, want := range []bool{false, false, true} {
			_, known := b.Receipt(numbered(0), numbered(n))
			check.Equal(t, "an old key is known", known, want)
		}
	})
}
