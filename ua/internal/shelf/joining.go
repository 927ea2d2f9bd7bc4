package shelf

import (
	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

const joinings state.Table[Joining] = "joined" // a target's name, folded

// Joining is whether chat clients keep a target open. It is zero until one has said.
type Joining struct {
	Joined bool `cbor:"1,keyasint,omitempty"`
	// Parted is when one last closed it, if ever.
	Parted tism.Time `cbor:"2,keyasint,omitempty"`
}

// Joining returns that of the target with a name.
func (tx Tx) Joining(name string) Joining {
	j, _ := joinings.Get(tx.State, state.Row(replica.Fold(name)))
	return j
}

// SetJoined opens or closes it.
func (tx Tx) SetJoined(name string, joined bool) {
	j := tx.Joining(name)
	if j.Joined = joined; !joined {
		j.Parted = tx.Now
	}
	joinings.Set(tx.State, state.Row(replica.Fold(name)), j)
}

// ForgetJoining lets the next target with a name start afresh.
func (tx Tx) ForgetJoining(name string) {
	if tx.Joining(name) != (Joining{}) {
		joinings.Set(tx.State, state.Row(replica.Fold(name)), Joining{})
	}
}
