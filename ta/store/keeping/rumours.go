package keeping

import (
	"example.org/ums/keys"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Dispel records that a rumoured home has answered.
type Dispel struct {
	Target target.ID
	Home   keys.Domain
}

// Apply implements [store.Command].
func (c Dispel) Apply(tx *tables.Tx) (wire.Nothing, error) {
	t, err := tx.Target(c.Target)
	if err == nil {
		t.Rumour.Homes = tables.Except(t.Rumour.Homes, c.Home)
		tx.PutTarget(t)
	}
	return wire.Nothing{}, err
}
