package replica

import (
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/state"
)

// whereabouts leads a device that has seen no charter of a target to its homes.
const whereabouts state.Table[wire.Place] = "homes" // target

// Place returns the latest homes known of a target, or else those given.
func (tx *Tx) Place(id target.ID, home keys.Domain, mirrors ...keys.Domain) wire.Place {
	if charter, ok := tx.Charter(id); ok {
		return placeOf(charter)
	}
	if logged, ok := whereabouts.Get(tx.State, state.Row(id[:])); ok {
		return logged
	}
	return wire.Place{Target: id, Home: home, Mirrors: mirrors}
}

// LogHomes tells the user's other devices where a charter says its target is.
func (tx *Tx) LogHomes(charter target.Charter) {
	p := placeOf(charter)
	whereabouts.Set(tx.State, state.Row(p.Target[:]), p)
}

func placeOf(c target.Charter) wire.Place {
	return wire.Place{Target: c.ID(), Home: c.Policy.Home, Mirrors: c.Policy.Mirrors}
}

// InvitedTo returns where an invite says its target is.
func InvitedTo(i target.Invite) wire.Place {
	return wire.Place{Target: i.Target, Home: i.Home, Mirrors: i.Mirrors.List()}
}
