// Package fair shares leased space among clients who do not trust each other,
// by OpenDHT's Fair Space-Time rule.
//
// A put is admitted only if it leaves a minimum rate free for all future puts,
// so whoever comes late is not starved. Puts that must wait are served by fair
// queuing on their commitment, which is size times time to live: clients who
// ask for more than their share get equal shares, and the others all they ask.
//
// Call [Pool.Offer] for each put, and [Pool.Next] at [Pool.Due] for those that
// wait. A pool is plain, bounded data that can be stored; it reads no clock,
// and the same calls always give the same answers.
package fair

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"example.org/ums/tism"
)

// Why a put has no lease.
var (
	// ErrWaiting marks a put that is in its client's queue.
	ErrWaiting = errors.New("the put is waiting for its turn")
	// ErrBusy marks a put that was dropped, because its queue is full.
	ErrBusy = errors.New("too many puts are waiting")
	// ErrLimits marks a put whose size or time to live can never be granted.
	ErrLimits = errors.New("the put's size or time to live is out of bounds")
)

// Client is whoever is due an equal share.
type Client string

// Put asks for space.
type Put struct {
	Client Client `cbor:"1,keyasint"`
	// Key names what the space is for. Granting one put for a key drops all others.
	Key  []byte        `cbor:"2,keyasint"`
	Size int64         `cbor:"3,keyasint"`
	TTL  time.Duration `cbor:"4,keyasint"`
	// Replaces is the key's present lease, if it has one. It stands while the put
	// waits, and what is left of it is not charged again.
	Replaces Lease `cbor:"5,keyasint,omitzero"`
}

func (p Put) lease(l Limits, now tism.Time) Lease { return Lease{p.Size, l.round(now.Add(p.TTL))} }

// commitment is in byte-seconds, and never nothing.
func (p Put) commitment(now tism.Time) int64 {
	left := max(0, min(p.Replaces.Until.Sub(now), p.TTL))
	return max(1, p.Size*int64(p.TTL/time.Second)-min(p.Replaces.Size, p.Size)*int64(left/time.Second))
}

// Pool is the state of one shared space. The zero value is empty.
type Pool struct {
	Promises Promises `cbor:"1,keyasint,omitempty"`
	Queues   Queues   `cbor:"2,keyasint,omitempty"`
}

// Offer grants a put at once if it is next in turn and fits. Otherwise the put
// waits, in place of any that its client has waiting for the same key.
func (p *Pool) Offer(l Limits, put Put, now tism.Time) (Lease, error) {
	if put.Size <= 0 || put.Size > l.MaxSize || put.TTL < time.Second || put.TTL > l.MaxTTL {
		return Lease{}, ErrLimits
	}
	p.Queues.join(put)
	if first, _ := p.Queues.first(now); first.same(put) && p.Promises.excess(l, put, now) <= 0 {
		return p.grant(l, put, now), nil
	}
	if p.Queues.trim(now); slices.ContainsFunc(p.Queues, func(q Queue) bool { return slices.ContainsFunc(q.Waiting, put.same) }) {
		return Lease{}, ErrWaiting
	}
	return Lease{}, ErrBusy
}

func (p Put) same(other Put) bool { return p.Client == other.Client && bytes.Equal(p.Key, other.Key) }

// Next grants the waiting put whose turn it is, if it fits. Repeat it until not.
func (p *Pool) Next(l Limits, now tism.Time) (Put, Lease, bool) {
	// The limits may have been lowered, and such a put would block the rest for ever.
	p.Queues.drop(func(put Put) bool { return put.Size > l.MaxSize })
	put, waiting := p.Queues.first(now)
	if !waiting || p.Promises.excess(l, put, now) > 0 {
		return Put{}, Lease{}, false
	}
	return put, p.grant(l, put, now), true
}

// Due returns when to call Next, or zero if nothing waits. Any other call may
// change it.
func (p *Pool) Due(l Limits, now tism.Time) tism.Time {
	put, waiting := p.Queues.first(now)
	if !waiting {
		return 0
	}
	excess := p.Promises.excess(l, put, now)
	if excess <= 0 {
		return now
	}
	// Room comes at the reserved rate, and in steps as leases end.
	wait := time.Duration(min(float64(excess)/l.Rate(), l.Grain.Seconds()) * float64(time.Second))
	return min(now.Add(wait)+1, l.round(now+1))
}

func (p *Pool) grant(l Limits, put Put, now tism.Time) Lease {
	lease := put.lease(l, now)
	p.Queues.serve(put, now)
	p.Release(put.Key, put.Replaces)
	p.Promises = p.Promises.After(now)
	p.Promises.Add(lease)
	p.Queues.trim(now)
	return lease
}

// Release gives back a key's lease, ended or not, and drops the puts that wait
// for the key. Nothing is refunded to the client's turn.
func (p *Pool) Release(key []byte, lease Lease) {
	p.Promises.Add(Lease{-lease.Size, lease.Until})
	p.Queues.drop(func(put Put) bool { return bytes.Equal(put.Key, key) })
}
