package intake

import (
	"example.org/ums/keys"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Deliver offers items for first admission. Each is taken or not by itself.
type Deliver struct {
	Items []target.Item
	// Peer has brought them. With none, they come from the queue here.
	Peer keys.Domain
}

// Apply implements [store.Command].
func (c Deliver) Apply(tx *tables.Tx) ([]tables.Verdict, error) {
	from := wire.Source{Way: wire.FromDevice}
	if c.Peer != "" {
		from = wire.Source{Way: wire.FromPeer, Peer: c.Peer}
	}
	defer tx.Bring(from)()
	verdicts := make([]tables.Verdict, len(c.Items))
	for i, item := range c.Items {
		verdicts[i] = tx.Deliver(item)
	}
	return verdicts, nil
}
