package store

import (
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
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
	return except(t.Rumour.Homes, t.Charter.Policy.Homes()...)
}

func (tx *tx) rumour(id target.ID, homes []keys.Domain) {
	t, err := tx.target(id)
	if err != nil || t.Kept() {
		return
	}
	if news := except(homes, append(t.Charter.Policy.Homes(), tx.domain)...); len(news) > 0 {
		all := union(t.Rumoured(tx.now), news)
		t.Rumour = Rumour{all[:min(len(all), target.MaxMirrors+1)], tx.now.Add(rumourTerm)}
		tx.put(t)
	}
}

// Dispel records that a rumoured home has answered.
type Dispel struct {
	Target target.ID
	Home   keys.Domain
}

//nolint:unparam // The results are those of every [Command].
func (c Dispel) apply(tx *tx) (wire.Nothing, error) {
	t, err := tx.target(c.Target)
	if err == nil {
		t.Rumour.Homes = except(t.Rumour.Homes, c.Home)
		tx.put(t)
	}
	return wire.Nothing{}, err
}
