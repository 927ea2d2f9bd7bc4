package store_test

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
)

func TestADamagedJoinLinkStopsNoRestore(t *testing.T) {
	r := newRig(t)
	r.damaged = true
	do(r, improvised(func(tx *tables.Tx) error {
		damaged, sound := keys.Hash{1}, keys.Hash{2}
		kv.Table[string](tables.Tickets).Put(tx.Tx, damaged[:], "not a ticket")
		tables.Tickets.Put(tx.Tx, sound[:], tables.Ticket{Account: "alice"})
		return nil
	}))
	check.Same(t, "who needs a new link", do(r, store.Rewind{}).Unjoined, []keys.Name{"alice"})
}
