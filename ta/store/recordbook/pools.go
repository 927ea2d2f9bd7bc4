package recordbook

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// pool is one of the book's Fair Space-Time pools. They are apart so that no flood of
// puts can hold up a removal or a hand-over, nor a flood of those a put.
type pool byte

const (
	// The agent as a replica. Its clients are members.
	puts pool = iota + 1
	removals
	repairs
	// The agent as a keeper. Its clients are its accounts, and itself. These are half the
	// size, so that its accounts take their turns here and do not fill a replica.
	ownPuts
	ownRemovals
)

// parts is how much of the book's size each pool has, in parts of 32.
var parts = [...]int64{puts: 14, removals: 4, repairs: 14, ownPuts: 7, ownRemovals: 2}

const (
	// MinSize is the least size at which every pool can take the largest record.
	MinSize = 1 << 20
	// overhead is what a record costs beside its value: keys, signatures and indexes.
	overhead = 1024
	// longest is the most time for which a record is taken, allowing for its keeper's clock.
	longest = record.Memory + 24*time.Hour
	// asideFor is how long room is held for a put whose turn came while nobody was asking.
	asideFor = 10 * time.Minute
)

// weight is in whole steps, so that puts which are much alike wait in one place.
func weight(r record.Record) int64 { return overhead + (int64(len(r.Value))+255)/256*256 }

// limits reserves a rate that would fill a pool in two of the longest lives, so an idle
// one takes half its size at once. A hand-over cannot come by and by, and gets nearly all.
func (b Book) limits(p pool) fair.Limits {
	l := fair.Limits{Capacity: b.Size / 32 * parts[p], MaxSize: overhead + record.MaxValue, MaxTTL: 2 * longest, Grain: time.Hour}
	if p == repairs {
		l.MaxTTL = 16 * longest
	}
	return l
}

// room is a lease from one of the pools.
type room struct {
	Pool  pool       `cbor:"1,keyasint"`
	Lease fair.Lease `cbor:"2,keyasint"`
}

type poolRow struct {
	Pool  fair.Pool `cbor:"1,keyasint"`
	Aside []aside   `cbor:"2,keyasint,omitempty"`
}

// aside is room that was granted to a waiting put, for the next like it to take.
type aside struct {
	Put   fair.Put   `cbor:"1,keyasint"`
	Lease fair.Lease `cbor:"2,keyasint"`
	Since tism.Time  `cbor:"3,keyasint"`
}

// Wait is the error of a put that has no room yet. It has a place in the queue, so what
// the book has written must stand. The place is good for any put of that size and life.
type Wait struct {
	// AtLeast is how long it is until the next put gets room, which may be another.
	AtLeast time.Duration
}

func (w Wait) Error() string { return "the put must wait for its turn" }

// ask returns room until a time.
func (b Book) ask(p pool, client fair.Client, size int64, until tism.Time) (room, error) {
	limits, put := b.limits(p), fair.Put{Client: client, Size: size, TTL: max(until.Sub(b.Now)+time.Minute-1, time.Minute).Truncate(time.Minute)}
	put.Key = fmt.Appendf(nil, "%d %d %s", put.Size, put.TTL/time.Minute, client)
	row, _ := pools.Get(b.Tx, kv.Key{byte(p)})
	before := codec.Encode(row)
	row.serveWaiting(limits, b.Now)
	lease, err := row.take(limits, put, b.Now)
	if !bytes.Equal(before, codec.Encode(row)) {
		pools.Put(b.Tx, kv.Key{byte(p)}, row)
	}
	if errors.Is(err, fair.ErrWaiting) || errors.Is(err, fair.ErrBusy) {
		err = Wait{max(row.Pool.Due(limits, b.Now).Sub(b.Now), 0)}
	}
	return room{p, lease}, err
}

// serveWaiting sets room aside for those whose turn has come, and takes back what nobody came for.
func (row *poolRow) serveWaiting(limits fair.Limits, now tism.Time) {
	for len(row.Aside) > 0 && now.Sub(row.Aside[0].Since) > asideFor {
		row.free(0)
	}
	for {
		put, lease, ok := row.Pool.Next(limits, now)
		if !ok {
			return
		}
		var own []int
		for i, a := range row.Aside {
			if a.Put.Client == put.Client {
				own = append(own, i)
			}
		}
		if len(own) >= fair.MaxWaiting {
			row.free(own[0])
		}
		row.Aside = append(row.Aside, aside{put, lease, now})
	}
}

func (row *poolRow) free(i int) {
	row.release(row.Aside[i].Lease)
	row.Aside = slices.Delete(row.Aside, i, i+1)
}

func (row *poolRow) release(lease fair.Lease) {
	row.Pool.Promises.Add(fair.Lease{Size: -lease.Size, Until: lease.Until})
}

func (row *poolRow) take(limits fair.Limits, put fair.Put, now tism.Time) (fair.Lease, error) {
	like := func(other fair.Put) bool { return bytes.Equal(other.Key, put.Key) }
	if i := slices.IndexFunc(row.Aside, func(a aside) bool { return like(a.Put) }); i >= 0 {
		lease := row.Aside[i].Lease
		if row.free(i); lease.Until < now.Add(put.TTL) {
			lease.Until = lease.Until.Add(limits.Grain)
		}
		row.Pool.Promises.Add(lease)
		return lease, nil
	}
	if slices.ContainsFunc(row.Pool.Queues, func(q fair.Queue) bool { return slices.ContainsFunc(q.Waiting, like) }) {
		return fair.Lease{}, fair.ErrWaiting
	}
	return row.Pool.Offer(limits, put, now)
}

func (b Book) giveBack(r room) {
	if r.Lease.Until > b.Now {
		row, _ := pools.Get(b.Tx, kv.Key{byte(r.Pool)})
		row.release(r.Lease)
		pools.Put(b.Tx, kv.Key{byte(r.Pool)}, row)
	}
}

// Forget takes an account out of the order of service, as a client of the keeper and, under
// its name with an @, of the replica.
func (b Book) Forget(account keys.Name) {
	for _, key := range pools.Keys(b.Tx, kv.Range{}) {
		row, _ := pools.Get(b.Tx, key)
		for _, client := range []fair.Client{fair.Client(account), fair.Client(account + "@")} {
			row.Pool.Queues.Forget(client)
			for i := len(row.Aside) - 1; i >= 0; i-- {
				if row.Aside[i].Put.Client == client {
					row.free(i)
				}
			}
		}
		pools.Put(b.Tx, key, row)
	}
}
