package keeping

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Shed ends a peer's allowance, and has this agent leave the targets that it
// keeps at that peer's word. Its result is how many those are.
type Shed wire.ShedRequest

// Apply implements [store.Command].
func (c Shed) Apply(tx *tables.Tx) (int, error) {
	peer := tx.Peer(c.Domain)
	if len(peer.Keys) == 0 && !peer.IsPinned() && (c.Domain == tx.Domain || tx.Used(tables.MirrorPayer(c.Domain)) == 0) {
		return 0, wire.NotFound.Errorf("%s has never been a peer; `umsd peer ls` lists those that are", c.Domain)
	}
	peer.Allowance = new(int64(0))
	tables.Peers.Put(tx.Tx, kv.Word(c.Domain), peer)
	if c.Discard {
		return shed(tx, c.Domain, tables.Discarding), nil
	}
	return shed(tx, c.Domain, tables.HandingOver), nil
}

func shed(tx *tables.Tx, sponsor keys.Domain, how tables.Shedding) (count int) {
	for _, key := range tables.Replicated.Keys(tx.Tx, tables.Everything) {
		t, err := tx.Target(target.ID(key))
		if err != nil || t.Sponsor != sponsor {
			continue
		}
		if count++; t.Shed != how {
			t.Shed = how
			t.Away = t.AwayFrom(tx.Domain)
			tx.Publish(t)
		}
	}
	return count
}
