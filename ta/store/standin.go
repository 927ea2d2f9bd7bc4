package store

import (
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Appointment is a home's request to cache a target, with or without readers
// here, and to answer look-ups in its place.
type Appointment struct {
	By    keys.Domain `cbor:"1,keyasint"`
	Until tism.Time   `cbor:"2,keyasint"`
}

// Patron returns the home that this agent stands in for, if there is one.
func (t *Target) Patron(now tism.Time) keys.Domain {
	if t.Appointed.Until <= now || t.Kept() || !slices.Contains(t.Charter.Policy.Homes(), t.Appointed.By) {
		return ""
	}
	return t.Appointed.By
}

// StandIn takes or renews an appointment. The charter has been verified.
type StandIn struct {
	Appointment
	Charter *target.Charter
}

//nolint:unparam // The results are those of every [Command].
func (c StandIn) apply(tx *tx) (wire.Nothing, error) {
	id := c.Charter.ID()
	t, absent := tx.target(id)
	if absent != nil {
		t = &Target{Charter: *c.Charter}
	}
	latest := c.Charter
	if t.Charter.Policy.Supersedes(&latest.Policy) {
		latest = &t.Charter
	}
	homes, patron := latest.Policy.Homes(), t.Patron(tx.now)
	if tx.peer(c.By).Allowed() == 0 || !slices.Contains(homes, c.By) || slices.Contains(homes, tx.domain) ||
		t.Owner != "" || t.Sponsor != "" || patron != "" && patron != c.By || latest.Alive(tx.now) != nil {
		return wire.Nothing{}, wire.Denied.Errorf("%s does not stand in for %s", tx.domain, c.By)
	}
	tx.unschedule(t.Appointed.Until, purgeTarget, id[:])
	tx.schedule(c.Until, purgeTarget, id[:])
	if t.Appointed = c.Appointment; absent != nil {
		tx.add(t)
	} else if !tx.amend(t, c.Charter) {
		tx.put(t)
	}
	return wire.Nothing{}, nil
}
