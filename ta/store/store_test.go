package store_test

import (
	"os"
	"strings"
	"testing"

	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
)

func TestOpenRefusesAStoreThatIsNotItsOwn(t *testing.T) {
	for hint, change := range map[string]func(*store.Config){
		"belongs to here.example": func(c *store.Config) { c.Domain = elsewhere },
		"another key file":        func(c *store.Config) { c.Key = newKey() },
	} {
		t.Run(hint, func(t *testing.T) {
			newRig(t).reopen(func(own *store.Config) {
				other := *own
				change(&other)
				if _, err := store.Open(other); err == nil || !strings.Contains(err.Error(), hint) {
					t.Errorf("got %v", err)
				}
			})
		})
	}
}

func TestOpenRefusesANewerFormat(t *testing.T) {
	r := newRig(t)
	do(r, improvised(func(tx *tables.Tx) error {
		tables.Identities.Put(tx.Tx, tables.OnlyRow, tables.Identity{Format: store.Format + 1, Domain: here, Key: r.config.Key})
		return nil
	}))
	r.reopen(func(c *store.Config) {
		if _, err := store.Open(*c); err == nil || !strings.Contains(err.Error(), "use the newer umsd") {
			t.Errorf("got %v", err)
		}
		c.Dir = t.TempDir()
	})
}

func TestOpenRefusesAStoreInUse(t *testing.T) {
	_, err := store.Open(newRig(t).config)
	sample.Equal(t, "error", err, store.ErrInUse)
}

func TestSweepDeletesOnlyBodiesThatNothingHolds(t *testing.T) {
	r := newRig(t)
	alice := r.join("alice", roomy)
	held, orphan := alice.upload(), alice.Write(sample.Large, r.now())
	path := r.bodyFile(orphan)
	sample.Equal(t, "writing", os.WriteFile(path, orphan.Sealed[0], 0o600), nil)
	sample.Equal(t, "sweeping", r.SweepBodies(), nil)
	sample.Equal(t, "the held body is here", r.Bodies.Has(held.ID()), true)
	sample.Equal(t, "the orphan is here", r.Bodies.Has(orphan.ID()), false)
}
