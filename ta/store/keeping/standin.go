package keeping

import (
	"slices"

	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// StandIn takes or renews an appointment. The charter has been verified.
type StandIn struct {
	tables.Appointment
	Charter *target.Charter
}

// Apply implements [store.Command].
func (c StandIn) Apply(tx *tables.Tx) (wire.Nothing, error) {
	id := c.Charter.ID()
	t, absent := tx.Target(id)
	if absent != nil {
		t = &tables.Target{Charter: *c.Charter}
	}
	latest := c.Charter
	if t.Charter.Policy.Supersedes(&latest.Policy) {
		latest = &t.Charter
	}
	homes, patron := latest.Policy.Homes(), t.Patron(tx.Now)
	if tx.Peer(c.By).Allowed() == 0 || !slices.Contains(homes, c.By) || slices.Contains(homes, tx.Domain) ||
		t.Owner != "" || t.Sponsor != "" || patron != "" && patron != c.By || latest.Alive(tx.Now) != nil {
		return wire.Nothing{}, wire.Denied.Errorf("%s does not stand in for %s", tx.Domain, c.By)
	}
	tx.Unschedule(t.Appointed.Until, tables.PurgeTarget, id[:])
	tx.Schedule(c.Until, tables.PurgeTarget, id[:])
	if t.Appointed = c.Appointment; absent != nil {
		tx.AddTarget(t)
	} else if !tx.Amend(t, c.Charter) {
		tx.PutTarget(t)
	}
	return wire.Nothing{}, nil
}
