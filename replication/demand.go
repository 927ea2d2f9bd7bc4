package replication

import (
	"math"
	"time"
)

// DemandHalfLife is the age at which a look-up counts for half.
const DemandHalfLife = 10 * time.Minute

// Demand estimates how often one agent looks one target up, in constant space.
// The zero value has seen no look-up.
type Demand struct {
	weight float64
	asOf   time.Time
}

// Add notes some look-ups.
func (d *Demand) Add(lookUps int, now time.Time) {
	d.weight = d.at(now) + float64(max(lookUps, 0))
	if now.After(d.asOf) {
		d.asOf = now
	}
}

// Rate returns the look-ups a second.
func (d *Demand) Rate(now time.Time) float64 {
	return d.at(now) * math.Ln2 / DemandHalfLife.Seconds()
}

// Faded reports whether so little is left that the estimate can be forgotten.
// One look-up fades in an hour.
func (d *Demand) Faded(now time.Time) bool { return d.at(now) < 1.0/64 }

func (d *Demand) at(now time.Time) float64 {
	return d.weight * math.Exp2(-max(now.Sub(d.asOf), 0).Seconds()/DemandHalfLife.Seconds())
}
