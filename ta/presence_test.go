package ta_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func (u *user) newLive() *sample.Target {
	t := sample.NewTarget(u.Address.Domain(), tism.Instant, target.Lifetime{Unstored: true})
	call(u.client, wire.Enact, wire.EnactRequest{Charter: t.Charter, Claim: check.Sure(t.Claim(u.Address))})
	return t
}

func (u *user) seatIn(t *sample.Target) wire.Attendance {
	listing := wire.Listing{Target: t.ID, Grant: grant(t, u.config.ServerKey, u.now().Add(time.Hour))}
	return wire.Attendance{Listing: listing, Lease: check.Sure(t.SealLease(u.Speaker, "", u.now())), Listen: true}
}

func castOf(t *sample.Target, items ...target.Item) wire.CastRequest {
	return wire.CastRequest{Target: t.ID, Home: t.Charter.Policy.Home, Items: items}
}

func TestACastIsHeardOnceAndTouchesNoDisk(t *testing.T) {
	alice, bob, _ := pair(t)
	live := alice.newLive()
	bob.follow(live)
	seat, first, second := bob.seatIn(live), alice.Note(live, alice.now()), bob.Note(live, bob.now())
	call(bob.client, wire.Attend, seat)
	call(alice.client, wire.Cast, castOf(live, first))
	call(alice.client, wire.Cast, castOf(live, first))
	var heard wire.Heard
	check.Eventually(t, "it is heard", func() bool {
		heard = call(bob.client, wire.Listen, wire.ListenRequest{Target: live.ID})
		return len(heard.Items) > 0
	})
	sample.SameIDs(t, "heard", sample.IDs(heard.Items...), first)
	call(bob.client, wire.Cast, castOf(live, second, first))
	heard = call(bob.client, wire.Listen, wire.ListenRequest{Target: live.ID, After: heard.Next})
	sample.SameIDs(t, "heard next", sample.IDs(heard.Items...), second)

	signature := live.Charter.Policy.Signature
	for _, s := range []*tatest.Server{alice.server, bob.server} {
		sample.Equal(t, "the search finds the charter", isOnDisk(t, s, signature[:]), true)
		for _, data := range [][]byte{seat.Lease, first.Entry.Box, first.TISM.Head, second.Entry.Box, second.TISM.Head} {
			sample.Equal(t, "on disk", isOnDisk(t, s, data), false)
		}
	}
}

func TestALiveTargetStoresNothing(t *testing.T) {
	alice, bob, _ := pair(t)
	live := alice.newLive()
	item := alice.Note(live, alice.now())
	refused(alice.client, wire.Invalid, wire.Submit, []wire.Post{live.Own(item)})
	bob.await(bob.send(live), wire.Failed, wire.Invalid)
	call(alice.client, wire.Restore, []target.Item{item})
	alice.has()
}

func TestPresenceTakesTheRightToRead(t *testing.T) {
	alice, bob, _ := pair(t)
	live, other := alice.newLive(), alice.newLive()
	peer := newImpostor(t, alice.server, "c.example")
	seat := bob.seatIn(live)
	for _, c := range []*client{bob.client, peer.client, join(t, alice.server, "carol").client} {
		refused(c, wire.Denied, wire.Attend, seat)
		refused(c, wire.Denied, wire.Present, wire.PresentRequest{Listing: seat.Listing})
	}
	bob.follow(live)
	call(bob.client, wire.Attend, seat)
	refused(bob.addDevice(false).client, wire.NotFound, wire.Listen, wire.ListenRequest{Target: live.ID})
	seat.Grant = bob.seatIn(other).Grant
	refused(bob.client, wire.Denied, wire.Attend, seat)

	seat = alice.seatIn(live)
	seat.Lease = make([]byte, target.MaxLease+1)
	refused(alice.client, wire.TooLarge, wire.Attend, seat)
	call(alice.client, wire.Enact, wire.EnactRequest{Charter: *live.Amend(sample.Close)})
	refused(bob.client, wire.Closed, wire.Attend, bob.seatIn(live))
}

func TestACastTakesTheRightToPost(t *testing.T) {
	alice, bob, _ := pair(t)
	live, room := alice.newLive(), alice.newTarget(tism.Instant)
	forged := bob.Note(live, bob.now())
	forged.Entry.Signature[0] ^= 1
	for _, c := range []*client{alice.client, bob.client, newImpostor(t, alice.server, "c.example").client} {
		refused(c, wire.Denied, wire.Cast, castOf(live, forged))
		refused(c, wire.Invalid, wire.Cast, castOf(room, bob.Note(room, bob.now())))
		refused(c, wire.Expired, wire.Cast, castOf(live, bob.Note(live, bob.now().Add(-time.Hour))))
		refused(c, wire.TooLarge, wire.Cast, castOf(live, bob.Post(live, bob.Write(sample.Large, bob.now()), bob.now())))
	}
	// Only the home may hand a reader's agent a post.
	bob.follow(live)
	refused(newImpostor(t, bob.server, "c.example").client, wire.NotFound, wire.Cast, castOf(live, bob.Note(live, bob.now())))
	call(alice.client, wire.Enact, wire.EnactRequest{Charter: *live.Amend(sample.Close)})
	refused(bob.client, wire.Closed, wire.Cast, castOf(live, bob.Note(live, bob.now())))
}

// sees checks that a user is shown exactly the leases of some seats.
func (u *user) sees(t *sample.Target, seats ...wire.Attendance) {
	u.t.Helper()
	leases := call(u.client, wire.Present, wire.PresentRequest{Listing: u.seatIn(t).Listing}).Leases
	sample.Equal(u.t, "leases shown at "+string(u.domain()), len(leases), len(seats))
	for _, seat := range seats {
		sample.Equal(u.t, "the lease is shown", slices.ContainsFunc(leases, func(l target.SealedLease) bool { return bytes.Equal(l, seat.Lease) }), true)
	}
}

func (u *user) attend(t *sample.Target) wire.Attendance {
	u.t.Helper()
	seat := u.seatIn(t)
	call(u.client, wire.Attend, seat)
	return seat
}

func TestPresenceOutlastsTheFirstHome(t *testing.T) {
	m := newMesh(t, 4, never)
	room := m.shared(tism.Instant, forever, "b.example")
	first, mirror, early, late := m.users[0], m.users[1], m.users[2], m.users[3]
	seats := []wire.Attendance{first.attend(room), early.attend(room)}
	first.server.Stop()
	late.sees(room, seats...) // Nobody has renewed.

	seats = append(seats, late.attend(room), mirror.attend(room))
	for _, u := range m.users[1:] {
		u.sees(room, seats...)
	}
	call(late.client, wire.Attend, wire.Attendance{Listing: seats[2].Listing})
	early.sees(room, seats[0], seats[1], seats[3])

	first.restart()
	check.Eventually(t, "the first home has a lease again", func() bool {
		call(early.client, wire.Attend, seats[1])
		return len(call(first.client, wire.Present, wire.PresentRequest{Listing: seats[0].Listing}).Leases) > 0
	})
}

func TestPresenceJoinsThoseWhoReachDifferentHomes(t *testing.T) {
	m := newMesh(t, 4, never)
	room := m.shared(tism.Instant, forever, "b.example")
	m.link(0, 2).Cut()
	seat := m.users[3].attend(room)
	m.users[2].sees(room, seat)
}
