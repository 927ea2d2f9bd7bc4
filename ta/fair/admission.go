package fair

import (
	"cmp"
	"slices"
	"time"

	"example.org/ums/tism"
)

// Limits describes the space that a pool shares out.
type Limits struct {
	// Capacity is the whole space and MaxSize the largest put, in bytes.
	Capacity, MaxSize int64
	// MaxTTL is the longest time to live. A put near it is admitted at about the
	// reserved rate; shorter ones can come in bursts.
	MaxTTL time.Duration
	// Grain is what the ends of leases are rounded up to. A pool's size, and the
	// cost of each decision, grow with MaxTTL over Grain.
	Grain time.Duration
}

// Rate returns the bytes a second that are always kept for future puts. It
// leaves room for one put of the largest size and the longest time to live.
func (l Limits) Rate() float64 { return float64(l.Capacity-l.MaxSize) / (l.MaxTTL + l.Grain).Seconds() }

// round returns the first multiple of the grain that is not before t.
func (l Limits) round(t tism.Time) tism.Time {
	grain := tism.Time(l.Grain.Microseconds())
	return (t + grain - 1) / grain * grain
}

// Lease is space that is promised until a time.
type Lease struct {
	Size  int64     `cbor:"1,keyasint,omitempty"`
	Until tism.Time `cbor:"2,keyasint,omitempty"`
}

// Promises is all the leases of a pool, summed by their end, the earliest first.
type Promises []Lease

// Add counts a lease in, or with a negative size, out.
func (p *Promises) Add(lease Lease) {
	i, found := slices.BinarySearchFunc(*p, lease, func(a, b Lease) int { return cmp.Compare(a.Until, b.Until) })
	switch {
	case found && (*p)[i].Size+lease.Size <= 0:
		*p = slices.Delete(*p, i, i+1)
	case found:
		(*p)[i].Size += lease.Size
	case lease.Size > 0:
		*p = slices.Insert(*p, i, lease)
	}
}

// After returns the leases that have not ended by now.
func (p Promises) After(now tism.Time) Promises {
	for len(p) > 0 && p[0].Until <= now {
		p = p[1:]
	}
	return p
}

// excess is the admission test. At each moment of the put's life, what is
// promised then, the put itself, and all that could arrive by then at the
// reserved rate must fit. It returns the most bytes by which they do not. The
// sum only rises between the ends of leases, so those are the moments to try.
func (p Promises) excess(l Limits, put Put, now tism.Time) int64 {
	lease, rate := put.lease(l, now), l.Rate()
	over := func(promised int64, at tism.Time) int64 {
		if at <= put.Replaces.Until {
			promised -= put.Replaces.Size
		}
		return promised + lease.Size + int64(rate*at.Sub(now).Seconds()) - l.Capacity
	}
	var promised int64
	live := p.After(now)
	for len(live) > 0 && live[len(live)-1].Until >= lease.Until {
		promised, live = promised+live[len(live)-1].Size, live[:len(live)-1]
	}
	worst := over(promised, lease.Until)
	for _, ending := range slices.Backward(live) {
		promised += ending.Size
		worst = max(worst, over(promised, ending.Until))
	}
	return worst
}
