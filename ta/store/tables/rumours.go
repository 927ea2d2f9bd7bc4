package tables

import (
	"time"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// rumourTerm is how long an agent that never answers is tried.
const rumourTerm = 30 * 24 * time.Hour

// Rumour names agents that a follower took for homes, and the policy here does not.
// They may be former homes, or the policy may be an old one that was replayed
// while they were out of reach. So each is asked until it has answered once.
type Rumour struct {
	Homes []keys.Domain `cbor:"1,keyasint,omitempty"`
	Until tism.Time     `cbor:"2,keyasint,omitempty"`
}

// Rumoured returns the agents that are yet to be asked for a cached target's policy.
func (t *Target) Rumoured(now tism.Time) []keys.Domain {
	if t.Kept() || t.Rumour.Until <= now {
		return nil
	}
	return Except(t.Rumour.Homes, t.Charter.Policy.Homes()...)
}

// Rumour notes the homes that a follower names, and a cached target's policy does not.
func (tx *Tx) Rumour(id target.ID, homes []keys.Domain) {
	t, err := tx.Target(id)
	if err != nil || t.Kept() {
		return
	}
	if news := Except(homes, append(t.Charter.Policy.Homes(), tx.Domain)...); len(news) > 0 {
		all := Union(t.Rumoured(tx.Now), news)
		t.Rumour = Rumour{all[:min(len(all), target.MaxMirrors+1)], tx.Now.Add(rumourTerm)}
		tx.PutTarget(t)
	}
}
