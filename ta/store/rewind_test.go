package store

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
)

func TestADamagedJoinLinkStopsNoRestore(t *testing.T) {
	r := newRig(t)
	r.damaged = true
	do(r, improvised(func(tx *tx) error {
		damaged, sound := keys.Hash{1}, keys.Hash{2}
		kv.Table[string](tickets).Put(tx.Tx, damaged[:], "not a ticket")
		tickets.Put(tx.Tx, sound[:], ticket{Account: "alice"})
		return nil
	}))
	check.Same(t, "who needs a new link", do(r, Rewind{}).Unjoined, []keys.Name{"alice"})
}
