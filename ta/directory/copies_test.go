package directory_test

import (
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/directory"
	"example.org/ums/ta/wire"
)

// crave has a host read "hot", which has no value yet, until it has earned a copy.
func (r *rig) crave(h *host) {
	for range 250 {
		r.want(h, "hot", "")
	}
	time.Sleep(directory.DefaultRound)
}

// hold has a host take a copy, and checks that it answers from it.
func (r *rig) hold(h *host, value string) {
	r.Helper()
	r.want(h, "hot", value)
	check.Equal(r, "reads with a copy", r.count(wire.RingRead.Name, func() { r.want(h, "hot", value) }), 0)
}

func TestACopyNeverHidesAConfirmedPut(t *testing.T) {
	run(t, 5, func(r *rig) {
		o := r.owners("hot")
		reader, writer := o[3], o[4]
		r.want(reader, "cold", "")
		r.crave(reader)
		r.want(reader, "cold", "")
		r.hold(reader, "")
		check.Equal(r, "copies", reader.node.Status().Copies, 1)

		check.Equal(r, "a quick put", timed(func() { r.put(writer, "hot", "first", 1) }) < time.Second, true)
		time.Sleep(time.Second)
		r.hold(reader, "first")

		// The reader cannot be told, so the removal waits until its copy has ended.
		r.cut(reader)
		took := timed(func() { r.put(writer, "hot", "", 2) })
		check.Equal(r, "a slow removal", directory.CopyLease/2 < took && took < directory.CopyLease+time.Second, true)
		r.restore(reader)
		r.want(reader, "hot", "")
	})
}

func TestOwnersThatForgotTheirGrantsEndTheCopies(t *testing.T) {
	for _, reachable := range []bool{true, false} {
		run(t, 5, func(r *rig) {
			o := r.owners("hot")
			reader := o[3]
			r.crave(reader)
			r.hold(reader, "")
			if !reachable {
				r.cut(reader)
			}
			for _, h := range o[:3] {
				r.boot(h)
				tell(h, r.hosts...)
			}
			r.put(o[4], "hot", "value", 1)
			r.restore(reader)
			r.want(reader, "hot", "value")
		})
	}
}

func TestARecallThatOvertakesAnAnswerVoidsIt(t *testing.T) {
	run(t, 5, func(r *rig) {
		o := r.owners("hot")
		reader := o[3]
		r.crave(reader)
		for _, h := range o[:3] {
			r.lie(h, func(wire.RingQuery, *wire.RingPage) { time.Sleep(time.Second) })
		}
		time.AfterFunc(time.Second/2, func() { r.put(o[4], "hot", "value", 1) })
		r.want(reader, "hot", "")
		r.want(reader, "hot", "value")
	})
}

func TestACopyShowsNothingExpiredAndGoesWithTheDemand(t *testing.T) {
	run(t, 4, func(r *rig) {
		reader := r.owners("hot")[3]
		r.crave(reader)
		check.OK(r, r.offer(reader, reader.lease("hot", "value", 0).Record.Lease(reader.signer, now(), 2*time.Second)))
		time.Sleep(time.Second)
		r.hold(reader, "value")
		time.Sleep(time.Second)
		check.Equal(r, "reads", r.count(wire.RingRead.Name, func() { r.want(reader, "hot", "") }), 0)

		time.Sleep(15 * time.Minute)
		r.want(reader, "hot", "")
		check.Equal(r, "copies", reader.node.Status().Copies, 0)
	})
}
