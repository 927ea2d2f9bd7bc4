package fair

import (
	"cmp"
	"slices"

	"example.org/ums/tism"
)

const (
	// MaxWaiting bounds one client's queue. Its largest commitment is dropped.
	MaxWaiting = 16
	// MaxClients bounds those that a pool remembers.
	MaxClients = 128
)

// Queue is one client's place in the order of service.
type Queue struct {
	Client Client `cbor:"1,keyasint"`
	// Start is the virtual time, in byte-seconds, at which its next put starts. It
	// counts from the latest start of any put granted, and so stays small.
	Start   int64 `cbor:"2,keyasint,omitempty"`
	Waiting []Put `cbor:"3,keyasint,omitempty"`
}

// Queues has the clients that wait, or have been served ahead of the others. A
// client that is neither is forgotten, so idleness earns no credit.
type Queues []Queue

func (qs *Queues) of(client Client) *Queue {
	i := slices.IndexFunc(*qs, func(q Queue) bool { return q.Client == client })
	if i < 0 {
		i, *qs = len(*qs), append(*qs, Queue{Client: client})
	}
	return &(*qs)[i]
}

// LeastServed returns the one of some clients whose next put would start first.
func (qs Queues) LeastServed(clients []Client) Client {
	starts := map[Client]int64{}
	for _, q := range qs {
		starts[q.Client] = q.Start
	}
	return slices.MinFunc(clients, func(a, b Client) int { return cmp.Compare(starts[a], starts[b]) })
}

func (qs *Queues) join(put Put) {
	q := qs.of(put.Client)
	q.Waiting = append(slices.DeleteFunc(q.Waiting, put.same), put)
}

// first returns the put that would finish first in virtual time. Going by the
// finish, not the start, keeps one huge put from holding up many small ones.
func (qs Queues) first(now tism.Time) (first Put, found bool) {
	var earliest int64
	for _, q := range qs {
		for _, put := range q.Waiting {
			if finish := q.Start + put.commitment(now); !found || finish < earliest {
				first, earliest, found = put, finish, true
			}
		}
	}
	return first, found
}

// serve charges a put to its client, and moves virtual time on to its start.
func (qs *Queues) serve(put Put, now tism.Time) {
	q := qs.of(put.Client)
	advance := max(q.Start, 0)
	q.Start += put.commitment(now)
	for i := range *qs {
		(*qs)[i].Start -= advance
	}
}

func (qs *Queues) drop(doomed func(Put) bool) {
	for i := range *qs {
		(*qs)[i].Waiting = slices.DeleteFunc((*qs)[i].Waiting, doomed)
	}
	*qs = slices.DeleteFunc(*qs, func(q Queue) bool { return len(q.Waiting) == 0 && q.Start <= 0 })
}

// trim restores the bounds after one put has joined. Of too many clients, the
// one forgotten is the idle one least ahead, or else the latest to come.
func (qs *Queues) trim(now tism.Time) {
	idle := -1
	for i := range *qs {
		q := &(*qs)[i]
		if len(q.Waiting) > MaxWaiting {
			slices.SortStableFunc(q.Waiting, func(a, b Put) int { return cmp.Compare(a.commitment(now), b.commitment(now)) })
			q.Waiting = q.Waiting[:MaxWaiting]
		}
		if len(q.Waiting) == 0 && (idle < 0 || q.Start < (*qs)[idle].Start) {
			idle = i
		}
	}
	if len(*qs) > MaxClients && idle >= 0 {
		*qs = slices.Delete(*qs, idle, idle+1)
	}
	*qs = (*qs)[:min(len(*qs), MaxClients)]
}

// Forget drops a client, and the puts that it has waiting.
func (qs *Queues) Forget(client Client) {
	*qs = slices.DeleteFunc(*qs, func(q Queue) bool { return q.Client == client })
}
