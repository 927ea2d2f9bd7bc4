package directory_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/directory"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/directory/sim"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
)

// votes reports whether a host's answer for "name" would count.
func (r *rig) votes(h *host) bool {
	return len(check.Must(h.node.Serve(h.Domain).Read(r.Context(), wire.RingQuery{Query: query("name")}))(r).Vote) > 0
}

func TestLoneAgentsHandOverWhenTheyJoin(t *testing.T) {
	run(t, 0, func(r *rig) {
		var names []string
		for range 5 {
			names = append(names, r.fill(r.add(), 6)...)
		}
		for _, h := range r.hosts {
			tell(h, r.hosts...)
		}
		for i, name := range names { // at once
			r.want(r.hosts[i%5], name, name)
		}
		time.Sleep(5 * time.Second)
		r.wantPlaced(names)
	})
}

func TestRecordsFollowMembersThatComeAndGo(t *testing.T) {
	run(t, 3, func(r *rig) {
		names := r.fill(r.hosts[0], 30)
		for range 3 {
			r.add()
			r.join(r.hosts...)
			r.wantPlaced(names)
		}
		for range 3 { // until none of the first three is left
			r.hosts[0].node.Close()
			for _, h := range r.hosts[1:] {
				tell(h, r.hosts[1:]...)
			}
			r.cut(r.hosts[0])
			time.Sleep(5 * time.Second)
			r.set(func() { r.hosts = r.hosts[1:] })
			r.wantPlaced(names)
		}
	})
}

func TestAnOwnerThatLostItsRecordsDoesNotCountUntilItHasThem(t *testing.T) {
	run(t, 5, func(r *rig) {
		o := r.owners("name")
		r.putWithout(o[2], o[3], "value", 0)
		r.cut(o[1])
		o[0].disk = &sim.Memory{}
		r.boot(o[0])
		tell(o[0], r.hosts...)
		time.AfterFunc(directory.Grace/2, func() { r.restore(o[1]) })
		// Two owners answer at once, and neither has it.
		r.want(o[4], "name", "value")
		time.Sleep(directory.Grace / 2)
		check.Equal(r, "on the new disk", o[0].stored("name"), "value")
	})
}

func TestASeatWaitsForTheSilent(t *testing.T) {
	for silent, wait := range map[int]time.Duration{0: time.Second, 1: directory.Grace, 2: directory.LongGrace} {
		run(t, 5, func(r *rig) {
			o := r.owners("name")
			for _, h := range o[1 : 1+silent] {
				r.cut(h)
			}
			r.boot(o[0])
			tell(o[0], r.hosts...)
			time.Sleep(wait - time.Second)
			check.Equal(r, "votes early", r.votes(o[0]), false)
			time.Sleep(2 * time.Second)
			check.Equal(r, "votes in the end", r.votes(o[0]), true)
		})
	}
}

// deaf takes nothing that it is given, and gives no digests.
type deaf struct{ directory.Peer }

func (deaf) Survey(context.Context, wire.RingArcs) (wire.RingHoldings, error) {
	return wire.RingHoldings{}, wire.DiskFull.Errorf("no room")
}

func TestAnOldOwnerLetsGoOnlyOnceAllTheNewHaveIt(t *testing.T) {
	run(t, 0, func(r *rig) {
		for range 4 {
			r.add()
		}
		o := r.owners("name")
		r.put(o[3], "name", "value", 0)
		r.disguise(o[0], func(p directory.Peer) directory.Peer { return deaf{p} })
		r.join(r.hosts...)
		time.Sleep(2 * directory.LongGrace)
		check.Equal(r, "while one has not said so", o[3].stored("name"), "value")
		r.disguise(o[0], nil)
		time.Sleep(2 * directory.DefaultRound)
		check.Equal(r, "afterwards", o[3].stored("name"), "")
		r.want(o[3], "name", "value")
	})
}

func TestNoQuorumFormsAcrossTwoViews(t *testing.T) {
	run(t, 0, func(r *rig) {
		for range 4 {
			r.add()
		}
		// The first is new and takes the place of the last, which does not hear of it.
		o := r.owners("name")
		a, b, behind := o[1], o[2], o[3]
		r.join(a, b, behind)
		for _, h := range o[:3] {
			tell(h, o...)
		}
		time.Sleep(2 * directory.Grace)
		// Its put is confirmed by the two that agree, in their view.
		r.put(behind, "name", "first", 1)

		// With one of those away it could only be confirmed where no get need look.
		r.cut(b)
		check.Is(r, "put", r.offer(behind, behind.lease("name", "second", 2)), wire.Unavailable)
		r.put(a, "name", "third", 3)
		r.restore(b)
		r.cut(a)
		check.Is(r, "get", check.Err(behind.node.Get(r.Context(), query("name"))), wire.Unavailable)
		tell(behind, o...)
		r.want(behind, "name", "third")
	})
}

func TestOwnersThatListOtherOwnersMakeNoQuorum(t *testing.T) {
	run(t, 0, func(r *rig) {
		for range 4 {
			r.add()
		}
		o := r.owners("name")
		ahead, behind := o[1], o[2]
		r.join(o[1:]...)
		r.cut(o[0])
		r.cut(o[3])
		tell(ahead, o...)
		// Each has a seat, and is on the other's list. Only the lists differ.
		check.Equal(r, "both vote", r.votes(ahead) && r.votes(behind), true)
		for _, h := range []*host{ahead, behind} {
			check.Is(r, "put", r.offer(h, h.lease("name", "value", 1)), wire.Unavailable)
			check.Is(r, "get", check.Err(h.node.Get(r.Context(), query("name"))), wire.Unavailable)
		}
		tell(behind, o...)
		r.put(ahead, "name", "agreed", 2)
	})
}

func TestTwoDirectoriesBecomeOne(t *testing.T) {
	run(t, 3, func(r *rig) {
		first := r.hosts[:3:3]
		second := []*host{r.add(), r.add(), r.add()}
		r.join(second...)
		names := append(r.fill(first[0], 12), r.fill(second[0], 12)...)
		r.put(first[0], "both", "value", 1)
		r.put(second[0], "both", "", 2)
		for _, h := range r.hosts {
			tell(h, r.hosts...)
		}
		for i, name := range names {
			r.want(r.hosts[i%6], name, name)
		}
		r.want(first[0], "both", "")
		time.Sleep(5 * time.Second)
		r.wantPlaced(names)
	})
}

func TestMoreThanOneMessageIsHandedOver(t *testing.T) {
	run(t, 1, func(r *rig) {
		h := r.hosts[0]
		for i := range 2*wire.RingBatch + 1 {
			check.OK(r, r.offer(h, h.filler(record.Signed, i, 100)))
		}
		other := r.add()
		r.join(r.hosts...)
		check.Equal(r, "records", len(other.disk.All()), 2*wire.RingBatch+1)
		check.Equal(r, "status", other.node.Status(), directory.Status{Members: 2, Owned: ring.Arcs, Seated: ring.Arcs})
	})
}

// fitful loses its first survey, and then breaks off each comparison until a time.
type fitful struct {
	directory.Peer
	lost  *atomic.Bool
	until time.Time
}

func (f fitful) Survey(ctx context.Context, q wire.RingArcs) (wire.RingHoldings, error) {
	if !f.lost.Swap(true) {
		<-ctx.Done()
		return wire.RingHoldings{}, ctx.Err()
	}
	return f.Peer.Survey(ctx, q)
}

func (f fitful) Compare(ctx context.Context, q wire.RingRound) ([]byte, error) {
	if time.Now().Before(f.until) {
		return nil, wire.Unavailable.Errorf("broken off")
	}
	return f.Peer.Compare(ctx, q)
}

func TestAMemberThatAnswersByFitsIsWaitedFor(t *testing.T) {
	run(t, 3, func(r *rig) {
		wiped, holder, behind := r.hosts[0], r.hosts[1], r.hosts[2]
		r.putWithout(behind, holder, "value", 0)
		lost, until := &atomic.Bool{}, time.Now().Add(3*directory.Grace)
		r.disguise(holder, func(p directory.Peer) directory.Peer { return fitful{p, lost, until} })
		wiped.disk = &sim.Memory{}
		r.boot(wiped)
		tell(wiped, r.hosts...)
		time.Sleep(3*directory.Grace - time.Second)
		check.Equal(r, "votes without the record", r.votes(wiped), false)
		time.Sleep(directory.Grace)
		check.Equal(r, "votes with it", r.votes(wiped) && wiped.stored("name") == "value", true)
	})
}
