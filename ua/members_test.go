package ua_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
)

// trio is three servers, with a user at each. Alice owns "plans".
type trio struct {
	*world
	c     *tatest.Server
	toC   tatest.Peering
	carol *device
}

func newTrio(t *testing.T, kind target.Kind, options ua.TargetOptions) *trio {
	w := &trio{world: newWorld(t), c: tatest.Start(t, "c.example")}
	w.toC = tatest.Connect(w.a, w.c)
	tatest.Connect(w.b, w.c)
	w.carol = join(t, w.c, w.c.AddUser("carol"))
	must(w.alice.NewTarget(kind, "plans", options))(t)
	return w
}

// newRoom is newTrio with all three in a room, and one post from each.
func newRoom(t *testing.T, options ua.TargetOptions) *trio {
	w := newTrio(t, target.Room, options)
	w.alice.admit(w.bob, target.Rights{})
	w.alice.admit(w.carol, target.Rights{})
	w.alice.send("a1", "plans")
	w.bob.send("b1", "plans")
	w.carol.send("c1", "plans")
	for _, d := range []*device{w.alice, w.bob, w.carol} {
		d.comesToHave("a1", "b1", "c1")
	}
	return w
}

// admit has a guest accept an invite to "plans", and waits until the owner knows.
func (d *device) admit(guest *device, rights target.Rights) {
	d.t.Helper()
	must(guest.Accept(guest.ctx, must(d.Invite(d.ctx, "plans", rights))(d.t), ""))(d.t)
	tatest.Eventually(d.t, guest.address()+" is a member", func() bool {
		guest.sync()
		return strings.Contains(d.roster(), guest.address())
	})
}

// roster syncs, and spells out the members of "plans".
func (d *device) roster() string {
	d.t.Helper()
	d.sync()
	var all []string
	for _, m := range must(d.Members("plans"))(d.t) {
		rights := m.Rights.String()
		if m.Owner {
			rights = "owner"
		}
		all = append(all, fmt.Sprintf("%s (%s, %s)", m.Address, rights, m.Trust))
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func (d *device) comesToSeat(want ...string) {
	d.t.Helper()
	tatest.Eventually(d.t, fmt.Sprintf("%s lists %q", d.Address(), want), func() bool { return d.roster() == strings.Join(want, " ") })
}

// comesToHave waits until "plans" has as many posts as it should, and checks them.
func (d *device) comesToHave(want ...string) {
	d.t.Helper()
	tatest.Eventually(d.t, fmt.Sprintf("%s has %q", d.Address(), want), func() bool {
		d.sync()
		return len(d.list("plans")) >= len(want)
	})
	d.has("plans", want...)
}

// link returns the one target that the user has by name.
func (d *device) link() ua.Target {
	d.t.Helper()
	all := must(d.Targets())(d.t)
	if len(all) != 1 || all[0].Name != "plans" {
		d.t.Fatalf("%s has the targets %+v", d.Address(), all)
	}
	return all[0]
}

func (d *device) comesTo(id target.ID) {
	d.t.Helper()
	tatest.Eventually(d.t, d.address()+" has the successor", func() bool {
		d.sync()
		return d.link().ID == id
	})
}

func (d *device) hasNoMail() {
	d.t.Helper()
	for _, folder := range []ua.Folder{ua.Inbox, ua.Requests, ua.Refused} {
		d.has(folder)
	}
}

const (
	aliceOwns = "alice@a.example (owner, verified)"
	bobIsIn   = "bob@b.example (post and read, verified)"
	carolIsIn = "carol@c.example (post and read, verified)"
)

func TestAcceptingMakesTheRoster(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	for _, d := range []*device{w.alice, w.bob, w.carol, w.bob.recovered()} {
		d.comesToSeat(aliceOwns, bobIsIn, carolIsIn)
		d.hasNoMail()
	}
}

func TestAKickedMemberNeitherReadsNorAdds(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	second, old := w.bob.another(), w.alice.link().ID
	done := must(w.alice.Kick(w.alice.ctx, "plans", w.carol.Address()))(t)
	equal(t, "members", len(done.Members), 2)

	// Bob has not heard, so this misses the close.
	w.bob.send("b2", "plans")
	w.alice.send("a2", "plans")
	bounced := w.carol.await(w.carol.start("c2", "plans"), nil).Err()
	if !errors.Is(bounced, wire.Closed) || !strings.Contains(bounced.Error(), "removed you") {
		t.Errorf("Carol's post: %v", bounced)
	}
	for _, d := range []*device{w.alice, w.bob, second, w.bob.recovered(), w.alice.recovered()} {
		d.comesToHave("a1", "b1", "c1", "b2", "a2")
		d.comesToSeat(aliceOwns, bobIsIn)
		d.hasNoMail()
		equal(t, "the link", d.link().ID, done.ID)
	}
	w.carol.has("plans", "a1", "b1", "c1")
	equal(t, "Carol's link", w.carol.link().ID, old)

	// A newcomer has the whole conversation, and so has one who is let back in.
	dave := join(t, w.c, w.c.AddUser("dave"))
	w.alice.admit(dave, target.Rights{})
	dave.comesToHave("a1", "b1", "c1", "b2", "a2")
	w.alice.admit(w.carol, target.Rights{})
	w.carol.comesToHave("a1", "b1", "c1", "b2", "a2")
	equal(t, "Carol's link", w.carol.link().ID, done.ID)
}

func TestMembersKeepTheirRightsThroughRotationsThatTheyMiss(t *testing.T) {
	w := newTrio(t, target.Room, ua.TargetOptions{})
	w.alice.admit(w.bob, target.Rights{Read: true})
	w.alice.admit(w.carol, target.Rights{Post: true})
	unused := must(w.alice.Invite(w.alice.ctx, "plans", target.Rights{Post: true}))(t)
	var done ua.Rotation
	for _, subject := range []string{"one", "two", "three"} {
		w.alice.send(subject, "plans")
		done = must(w.alice.Rotate(w.alice.ctx, "plans"))(t)
	}
	w.carol.send("four", "plans")
	w.bob.comesToHave("one", "two", "three", "four")
	w.carol.comesTo(done.ID)
	equal(t, "Bob's rights", w.bob.link().Rights, target.Rights{Read: true})
	equal(t, "Carol's rights", w.carol.link().Rights, target.Rights{Post: true})
	w.alice.comesToSeat(aliceOwns, "bob@b.example (read, verified)", "carol@c.example (post, verified)")
	for _, d := range []*device{w.alice, w.bob, w.carol} {
		d.hasNoMail()
	}
	dave := join(t, w.c, w.c.AddUser("dave"))
	_, err := dave.Accept(dave.ctx, unused, "")
	equal(t, "an old invite is void", errors.Is(err, wire.Closed), true)
}

func TestDevicesThatKickAtOnceEndWithOneChain(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	dave := join(t, w.a, w.a.AddUser("dave"))
	w.alice.admit(dave, target.Rights{})
	second := w.alice.another()
	var both sync.WaitGroup
	for d, victim := range map[*device]keys.Address{w.alice: w.carol.Address(), second: dave.Address()} {
		both.Go(func() {
			if _, err := d.Kick(d.ctx, "plans", victim); err != nil {
				t.Error(err)
			}
		})
	}
	both.Wait()
	tatest.Eventually(t, "both kicks hold", func() bool {
		want := aliceOwns + " " + bobIsIn
		return w.alice.roster() == want && second.roster() == want && w.alice.link().ID == second.link().ID
	})
	second.send("a2", "plans")
	w.bob.comesToHave("a1", "b1", "c1", "a2")
	w.alice.comesToHave("a1", "b1", "c1", "a2")
	w.carol.has("plans", "a1", "b1", "c1")
	dave.has("plans", "a1", "b1", "c1")
}

func TestAHandoverWaitsForAMembersServer(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	second := w.alice.another()
	w.toC.Cut()
	done := must(w.alice.Rotate(w.alice.ctx, "plans"))(t)
	same(t, "unreached", done.Unreached, []keys.Address{w.carol.Address()})
	w.toC.Heal()
	tatest.Eventually(t, "the other device has made up for the first", func() bool {
		second.sync()
		w.carol.sync()
		return w.carol.link().ID == done.ID
	})
}

func TestATransferLeavesTheOldOwnerAMember(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	reader := join(t, w.c, w.c.AddUser("dave"))
	w.alice.admit(reader, target.Rights{Read: true})
	equal(t, "taking what is not offered", errors.Is(w.bob.TakeOver(w.bob.ctx, "plans"), wire.NotFound), true)
	w.alice.ok(w.alice.Transfer(w.alice.ctx, "plans", w.bob.Address()))
	tatest.Eventually(t, "Bob has the offer", func() bool { return w.bob.TakeOver(w.bob.ctx, "plans") == nil })
	equal(t, "Bob owns it before Alice has synced", w.bob.link().Owner, false)
	tatest.Eventually(t, "Bob owns it", func() bool {
		w.alice.sync()
		w.bob.sync()
		return w.bob.link().Owner
	})
	equal(t, "the home", w.alice.link().Home, "b.example")
	_, err := w.alice.Kick(w.alice.ctx, "plans", w.carol.Address())
	equal(t, "Alice is refused", errors.Is(err, target.ErrNotOwner), true)
	w.bob.comesToSeat("alice@a.example (post and read, verified)", "bob@b.example (owner, verified)", carolIsIn, "dave@c.example (read, verified)")

	w.alice.send("a2", "plans")
	must(w.bob.Kick(w.bob.ctx, "plans", w.alice.Address()))(t)
	w.bob.send("b2", "plans")
	for _, d := range []*device{w.bob, w.carol, reader, w.bob.recovered()} {
		d.comesToHave("a1", "b1", "c1", "a2", "b2")
		d.link()
	}
	w.alice.comesToHave("a1", "b1", "c1", "a2")
}

func TestLeavingAndDestroyingTakeTheWholeChain(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	done := must(w.alice.Rotate(w.alice.ctx, "plans"))(t)
	w.carol.comesTo(done.ID)
	must(w.carol.Leave(w.carol.ctx, "plans"))(t)
	w.carol.sync()
	w.alice.comesToSeat(aliceOwns, bobIsIn)
	equal(t, "Carol's targets", len(must(w.carol.Targets())(t)), 0)
	equal(t, "Carol's messages", len(w.carol.list(ua.All)), 0)

	must(w.alice.DestroyTarget(w.alice.ctx, "plans"))(t)
	w.alice.sync()
	equal(t, "Alice's messages", len(w.alice.list(ua.All)), 0)
	tatest.Eventually(t, "Bob's copy is gone", func() bool {
		w.bob.sync()
		return len(w.bob.list(ua.All)) == 0
	})
}

func TestALeaveThatMissesTheCloseStillCounts(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	must(w.alice.Rotate(w.alice.ctx, "plans"))(t)
	must(w.carol.Leave(w.carol.ctx, "plans"))(t)
	tatest.Eventually(t, "Carol is out", func() bool {
		w.carol.sync()
		return w.alice.roster() == aliceOwns+" "+bobIsIn
	})
	equal(t, "Carol's targets", len(must(w.carol.Targets())(t)), 0)
}

func TestWhatCannotBeRotatedOrKicked(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	_, err := w.alice.Kick(w.alice.ctx, "plans", "nobody@b.example")
	equal(t, "a stranger", errors.Is(err, wire.NotFound), true)
	_, err = w.alice.Kick(w.alice.ctx, "plans", w.alice.Address())
	equal(t, "the owner", errors.Is(err, wire.Invalid), true)
	_, err = w.alice.Kick(w.alice.ctx, "plans", slices.Repeat([]keys.Address{w.bob.Address()}, 101)...)
	equal(t, "too many", errors.Is(err, wire.Invalid), true)
	_, err = w.bob.Rotate(w.bob.ctx, "plans")
	equal(t, "by a member", errors.Is(err, target.ErrNotOwner), true)
	w.alice.ok(w.alice.CloseTarget("plans"))
	w.alice.sync()
	_, err = w.alice.Rotate(w.alice.ctx, "plans")
	equal(t, "a closed target", errors.Is(err, wire.Closed), true)
	equal(t, "a post bounces", errors.Is(w.bob.await(w.bob.start("late", "plans"), nil).Err(), wire.Closed), true)
}
