package directory_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/directory"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
)

func TestQuorumsMustMeet(t *testing.T) {
	for q, ok := range map[directory.Quorums]bool{
		directory.DefaultQuorums: true, {N: 1, R: 1, W: 1}: true, {N: 3, R: 1, W: 3}: true, {N: 5, R: 3, W: 3}: true,
		{}: false, {N: 3, R: 1, W: 2}: false, {N: 3, R: 4, W: 2}: false, {N: 3, R: 0, W: 4}: false, {N: 10, R: 6, W: 6}: false,
	} {
		if err := q.Check(); (err == nil) != ok {
			t.Errorf("%+v: %v", q, err)
		}
	}
}

func TestALoneAgentIsADirectoryOfOne(t *testing.T) {
	run(t, 0, func(r *rig) {
		h := r.add()
		check.Equal(r, "time taken", timed(func() {
			check.OK(r, r.offer(h, h.lease("name", "value", 0)))
			r.want(h, "name", "value")
			check.OK(r, r.offer(h, h.lease("name", "", 1)))
			r.want(h, "name", "")
		}), 0)
		latest := check.Must(h.node.Latest(r.Context(), query("name")))(r)
		check.Equal(r, "the removal is the latest", len(latest) == 1 && latest[0].Record.Removed, true)
	})
}

func TestANodeThatKnowsNoMembersYetDoesNotActAlone(t *testing.T) {
	run(t, 3, func(r *rig) {
		h := r.hosts[0]
		r.boot(h)
		check.Is(r, "put", r.offer(h, h.lease("name", "value", 0)), wire.Unavailable)
		check.Is(r, "get", check.Err(h.node.Get(r.Context(), query("name"))), wire.Unavailable)
	})
}

func TestAnyOneMemberMayBeDown(t *testing.T) {
	run(t, 5, func(r *rig) {
		for i, down := range r.hosts {
			r.cut(down)
			names := r.fill(r.hosts[(i+1)%5], 6)
			r.restore(down)
			r.cut(r.hosts[(i+2)%5])
			for _, name := range names {
				r.want(down, name, name)
			}
			r.restore(r.hosts[(i+2)%5])
		}
	})
}

func TestWithoutAQuorumNothingIsConfirmed(t *testing.T) {
	run(t, 5, func(r *rig) {
		o := r.owners("name")
		r.cut(o[0])
		r.cut(o[1])
		var err error
		took := timed(func() { err = r.offer(o[3], o[3].lease("name", "value", 0)) })
		check.Is(r, "put", err, wire.Unavailable)
		check.Equal(r, err.Error(), strings.Contains(err.Error(), "needs 2 of the 3 servers that keep this key, and 1 answered"), true)
		check.Equal(r, err.Error()+" names one that is away, once", strings.Count(err.Error(), ".example"), 1)
		check.Equal(r, "within its patience", took <= directory.Patience, true)

		ctx, cancel := context.WithTimeout(r.Context(), time.Second)
		defer cancel()
		check.Equal(r, "a get with a deadline", timed(func() { _, err = o[2].node.Get(ctx, query("name")) }), time.Second)
		check.Is(r, "get", err, wire.Unavailable)
	})
}

func TestTwoMembersBothWriteAndEitherReads(t *testing.T) {
	run(t, 2, func(r *rig) {
		a, b := r.hosts[0], r.hosts[1]
		r.put(a, "name", "value", 0)
		r.cut(a)
		r.want(b, "name", "value")
		check.Is(r, "a put with one disk", r.offer(b, b.lease("other", "value", 0)), wire.Unavailable)
		tell(b)
		r.put(b, "other", "value", 0)
	})
}

func TestAGetRepairs(t *testing.T) {
	run(t, 5, func(r *rig) {
		o := r.owners("name")
		r.put(o[3], "name", "old", 1)
		r.putWithout(o[0], o[3], "new", 2)
		check.Equal(r, "before", o[0].stored("name"), "old")
		r.want(o[4], "name", "new")
		time.Sleep(time.Second)
		check.Equal(r, "after", o[0].stored("name"), "new")
		check.Equal(r, "repairs of what is level", r.count(wire.RingMend.Name, func() {
			r.want(o[4], "name", "new")
			time.Sleep(time.Second)
		}), 0)
	})
}

func TestComparingCostsWhatDiffers(t *testing.T) {
	run(t, 3, func(r *rig) {
		r.fill(r.hosts[0], 300)
		round := func() { time.Sleep(directory.DefaultRound) }
		check.Equal(r, "comparisons of equal replicas", r.count(wire.RingCompare.Name, round), 0)
		r.putWithout(r.hosts[1], r.hosts[0], "value", 0)
		if n := r.count(wire.RingCompare.Name, round); n < 1 || n > 4 {
			r.Errorf("%d comparisons for one record", n)
		}
		check.Equal(r, "what nobody read", r.hosts[1].stored("name"), "value")
	})
}

func TestARemovedValueNeverReturns(t *testing.T) {
	runWith(t, directory.Config{Round: 6 * time.Hour}, 3, func(r *rig) {
		a, b, sleeper := r.hosts[0], r.hosts[1], r.hosts[2]
		value := a.lease("name", "value", 0).Record.Lease(a.signer, now(), record.MaxTTL)
		check.OK(r, r.offer(a, value))
		time.Sleep(time.Second)
		r.cut(sleeper)
		r.put(b, "name", "", 1)
		check.Is(r, "a replay", r.offer(a, value), directory.ErrReplaced)
		check.Is(r, "a renewal", r.offer(a, value.Record.Lease(a.signer, now(), record.MaxTTL)), directory.ErrReplaced)

		time.Sleep(record.MaxTTL - time.Hour)
		check.Equal(r, "at the one that slept", sleeper.stored("name"), "value")
		r.restore(sleeper)
		r.cut(b)
		r.want(sleeper, "name", "")

		time.Sleep(2 * 24 * time.Hour)
		check.Is(r, "a replay once the removal is forgotten", r.offer(a, value), wire.Expired)
		for _, h := range r.hosts {
			check.Equal(r, "records left", len(h.disk.All()), 0)
		}
	})
}

func TestAnExpiredValueIsGoneAndHidesTheOneBefore(t *testing.T) {
	run(t, 3, func(r *rig) {
		h := r.hosts[0]
		r.put(h, "name", "long", 1)
		r.cut(r.hosts[2])
		check.OK(r, r.offer(h, h.lease("name", "short", 2).Record.Lease(h.signer, now(), time.Second)))
		check.OK(r, r.offer(h, h.lease("once", "short", 0).Record.Lease(h.signer, now(), time.Second)))
		r.want(h, "once", "short")
		time.Sleep(time.Second)
		r.restore(r.hosts[2])
		r.want(r.hosts[2], "name", "")
		r.want(h, "once", "")
		time.Sleep(directory.DefaultRound)
		check.Equal(r, "on disk", h.stored("once"), "")
	})
}

func TestAShorterLeaseOfTheSameRecordIsNoError(t *testing.T) {
	run(t, 3, func(r *rig) {
		h := r.hosts[0]
		l := r.put(h, "name", "value", 1)
		check.OK(r, r.offer(h, l.Record.Lease(h.signer, now(), time.Second)))
		time.Sleep(2 * time.Second)
		r.want(h, "name", "value")
	})
}
