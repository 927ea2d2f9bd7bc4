package ta_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// comesToTellAll waits until the user's server owes no correspondent the policy.
func (u *user) comesToTellAll(t *sample.Target) {
	u.t.Helper()
	check.Eventually(u.t, "the correspondents are told", func() bool {
		return !check.Sure(u.server.Agent().Store().Target(t.ID)).Heralding
	})
}

func TestAnOldInviteOutlivesTheOldHome(t *testing.T) {
	users := federation(t, "a.example", "b.example", "c.example", "d.example")
	old, next, poster, reader := users[0], users[1], users[2], users[3]
	// Under pull nothing is pushed, and only the poster's server has no copy.
	room := old.newTarget(tism.Pull)
	first := poster.delivered(poster.send(room))
	reader.follow(room)
	reader.feed(true)
	old.server.Restart()
	old.hangUp()

	old.amend(room, homedAt(1, next))
	old.comesToTellAll(room)
	next.comesToStore(first)
	old.server.Stop()
	poster.restart()

	for _, u := range []*user{poster, reader} {
		item := u.delivered(u.submitAt(u.Note(room, u.now()), old.domain()))
		sample.Equal(t, "the new home has the post", next.stored(item) != nil, true)
		charter := call(u.client, wire.Describe, wire.Place{Target: room.ID, Home: old.domain()})
		sample.Equal(t, "the home described", charter.Policy.Home, next.domain())
	}
}

func (u *user) comesToStore(item target.Item) {
	u.t.Helper()
	check.Eventually(u.t, string(u.domain())+" has the entry", func() bool { return u.stored(item) != nil })
}

func TestAQueuedPostLeavesADeadHome(t *testing.T) {
	users := federation(t, "a.example", "b.example", "c.example")
	owner, dead, member := users[0], users[1], users[2]
	room := owner.newTarget(tism.Pull)
	owner.amend(room, homedAt(1, dead))
	member.follow(room)
	owner.comesToStore(member.delivered(member.send(room)))
	dead.server.Stop()
	item := member.send(room)
	member.await(item, wire.Queued, wire.Unavailable)

	call(owner.client, wire.Enact, wire.EnactRequest{Charter: *room.Amend(homedAt(1, owner))})
	sample.Equal(t, "the new home has the post", owner.stored(member.delivered(item)) != nil, true)

	check.Eventually(t, "the dead home is given up on", func() bool {
		owner.server.Advance(10 * 24 * time.Hour)
		return len(check.Sure(owner.server.Agent().Store().Target(room.ID)).Sources()) == 1
	})
}

// A revoked device still has the owner key of its user's mailbox.
func TestNoStrangerRedirectsMail(t *testing.T) {
	alice, bob, _ := pair(t)
	box := alice.newTarget(tism.Keep)
	bob.delivered(bob.send(box))
	thief := newImpostor(t, bob.server, "thief.example")
	thief.onDeliver(thief.receipt)
	call(thief.client, wire.Proclaim, wire.ProclaimRequest{Charter: *box.Amend(func(terms *target.Terms) { terms.Home = thief.domain })})
	item := bob.delivered(bob.submitAt(bob.Note(box, bob.now()), alice.domain()))
	sample.Equal(t, "the true home has it", alice.stored(item) != nil, true)
}

func TestTheQuickestHomePassesOffNoOldPolicy(t *testing.T) {
	alice := alone(t)
	liar, honest := newImpostor(t, alice.server, "liar.example"), newImpostor(t, alice.server, "honest.example")
	room := liar.newTarget()
	old := room.Amend(func(terms *target.Terms) { terms.Mirrors = []keys.Domain{honest.domain} })
	closed := room.Amend(sample.Close)

	answer(liar, wire.Describe, func(context.Context, wire.Place) target.Charter { return *old })
	answer(honest, wire.Describe, func(context.Context, wire.Place) target.Charter {
		<-time.After(time.Second) // It is far away.
		return *closed
	})
	charter := call(alice.client, wire.Describe, wire.Place{Target: room.ID, Home: liar.domain})
	sample.Equal(t, "the phase described", charter.Policy.Phase, target.Closed)

	stricter := room.Amend(func(terms *target.Terms) { terms.Quorum = 2 })
	counted := make(chan struct{})
	release := sync.OnceFunc(func() { close(counted) })
	defer release()
	liar.onDeliver(func(item target.Item) wire.Delivery {
		return wire.Delivery{Receipt: liar.receipt(item).Receipt, Latest: old}
	})
	honest.onDeliver(func(target.Item) wire.Delivery {
		<-counted
		return wire.Delivery{Error: wire.Closed.Errorf("closed"), Latest: stricter}
	})
	item := alice.submitAt(alice.Note(room, alice.now()), liar.domain)
	check.Eventually(t, "the liar's receipt is counted", func() bool {
		queue := tatest.Operate(alice.server, wire.Queue, nil)
		return len(queue) == 0 || queue[0].To == honest.domain
	})
	release()
	sample.Equal(t, "the outcome", alice.settled(item).Status, wire.Failed)
}

func TestAQuorumOfHeirsWillDoAfterADay(t *testing.T) {
	users := federation(t, "a.example", "b.example", "c.example")
	owner, former, dead := users[0], users[1], users[2]
	room := owner.newTarget(tism.Keep)
	owner.amend(room, homedAt(1, former))
	item := owner.delivered(owner.send(room))
	dead.server.Stop()
	call(owner.client, wire.Enact, wire.EnactRequest{Charter: *room.Amend(homedAt(1, owner, dead))})
	check.Eventually(t, "the former home has let go", func() bool {
		former.server.Advance(time.Hour)
		return former.stored(item) == nil
	})
	sample.Equal(t, "it waited a day", time.Until(former.server.Now()) > 23*time.Hour, true)
	sample.Equal(t, "the heir has it", owner.stored(item) != nil, true)
}

func TestSheddingTheOnlyCopyOfAPost(t *testing.T) {
	for _, ending := range []string{"handed over", "discarded", "called off"} {
		t.Run(ending, func(t *testing.T) {
			owner, mirror, link := pair(t)
			room, shed := owner.newTarget(tism.Keep), wire.ShedRequest{Domain: owner.domain()}
			owner.amend(room, homedAt(1, owner, mirror))
			link.Cut()
			m := mirror.uploaded()
			item := mirror.delivered(mirror.submitAt(mirror.Post(room, m, mirror.now()), mirror.domain()))
			sample.Equal(t, "targets to shed", tatest.Operate(mirror.server, wire.Shed, shed), 1)
			mirror.restart()
			later := mirror.submitAt(mirror.Note(room, mirror.now()), mirror.domain())
			mirror.await(later, wire.Queued, wire.Unavailable)
			sample.Equal(t, "the body is kept meanwhile", hasBody(mirror.server, m), true)

			switch ending {
			case "called off":
				tatest.Operate(mirror.server, wire.Allow, wire.Allowance{Domain: owner.domain(), Bytes: 1 << 30})
				mirror.delivered(later)
				sample.Equal(t, "the body", hasBody(mirror.server, m), true)
				return
			case "discarded":
				tatest.Operate(mirror.server, wire.BlockPeer, owner.domain())
				tatest.Operate(mirror.server, wire.Shed, wire.ShedRequest{Domain: owner.domain(), Discard: true})
			default:
				link.Heal()
				mirror.delivered(later)
			}
			mirror.comesToHave(m, false)
			sample.Equal(t, "targets left", tatest.Operate(mirror.server, wire.Shed, shed), 0)
			sample.Equal(t, "the other home has it", owner.stored(item) != nil && hasBody(owner.server, m), ending == "handed over")
		})
	}
}

func TestAReaderHearsOfAMoveFromALostHome(t *testing.T) {
	users := federation(t, "a.example", "b.example", "c.example")
	owner, lost, reader := users[0], users[1], users[2]
	blog := owner.newTarget(tism.Pull)
	owner.amend(blog, homedAt(1, lost))
	reader.follow(blog)
	lost.server.Stop()
	call(owner.client, wire.Enact, wire.EnactRequest{Charter: *blog.Amend(homedAt(1, owner))})
	item := owner.post(blog)
	call(owner.client, wire.Canvass, wire.CanvassRequest{Target: blog.ID, Members: []keys.Domain{reader.domain()}})
	reader.comesToKnow(blog)
	reader.comesToList(blog, item)

	refused(owner.client, wire.Invalid, wire.Canvass, wire.CanvassRequest{Target: blog.ID, Members: []keys.Domain{"no domain"}})
	refused(owner.client, wire.TooLarge, wire.Canvass, wire.CanvassRequest{Target: blog.ID, Members: make([]keys.Domain, wire.MaxCorrespondents+1)})
}
