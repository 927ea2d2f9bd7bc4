package replica

import (
	"example.org/ums/target"
	"example.org/ums/ua/internal/state"
)

// wills has the targets that the user has given up in a handover. That is logged before
// the agent hears of it, so that no device goes on as the owner and is refused.
const wills state.Table[will] = "will" // target

type will struct {
	// Due has the links of the chain that ends here, the latest first, until the heir has them.
	Due []target.ID `cbor:"1,keyasint,omitempty"`
}

// GiveUp leaves the links of a chain, given the latest first, and ceases to own them.
func (tx *Tx) GiveUp(links []target.ID) {
	for _, id := range links {
		tx.Executed(id)
		tx.Leave(id)
	}
	wills.Set(tx.State, state.Row(links[0][:]), will{links})
}

// Executed records that the heir has the chain that ends in a target.
func (tx *Tx) Executed(id target.ID) { wills.Set(tx.State, state.Row(id[:]), will{}) }

// Wills returns the chains that were given up, and that the heir has yet to get.
func (tx *Tx) Wills() (chains [][]target.ID) {
	for _, w := range wills.All(tx.State) {
		if len(w.Due) > 0 {
			chains = append(chains, w.Due)
		}
	}
	return chains
}

// SecretsOf returns all that the log has of a target, even one that was given up.
func (tx *Tx) SecretsOf(id target.ID) (have target.Secrets) {
	for column, secret := range columns(&have) {
		*secret, _ = secrets.Get(tx.State, state.Key{Row: id[:], Column: column})
	}
	return have
}
