package ua_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// trio is three servers, with a user at each. Alice owns "plans".
type trio struct {
	*uatest.World
	c     *tatest.Server
	toC   tatest.Peering
	carol *uatest.Device
}

func newTrio(t *testing.T, kind target.Kind, options ua.TargetOptions) *trio {
	w := &trio{World: uatest.NewWorld(t), c: tatest.Start(t, "c.example")}
	w.toC = tatest.Connect(w.A, w.c)
	tatest.Connect(w.B, w.c)
	w.carol = uatest.Join(t, w.c, w.c.AddUser("carol"))
	check.Must(w.Alice.NewTarget(kind, "plans", options))(t)
	return w
}

// newRoom is newTrio with all three in a room, and one post from each.
func newRoom(t *testing.T, options ua.TargetOptions) *trio {
	w := newTrio(t, target.Room, options)
	admit(w.Alice, w.Bob, target.Rights{})
	admit(w.Alice, w.carol, target.Rights{})
	w.Alice.Deliver("a1", "plans")
	w.Bob.Deliver("b1", "plans")
	w.carol.Deliver("c1", "plans")
	for _, d := range []*uatest.Device{w.Alice, w.Bob, w.carol} {
		comesToRead(d, "a1", "b1", "c1")
	}
	return w
}

// admit has a guest accept an invite to "plans", and waits until the owner knows.
func admit(d *uatest.Device, guest *uatest.Device, rights target.Rights) {
	d.T.Helper()
	check.Must(guest.Accept(guest.Ctx, check.Must(d.Invite(d.Ctx, "plans", rights))(d.T), ""))(d.T)
	check.Eventually(d.T, guest.Addr()+" is a member", func() bool {
		guest.MustSync()
		return strings.Contains(roster(d), guest.Addr())
	})
}

// roster syncs, and spells out the members of "plans".
func roster(d *uatest.Device) string {
	d.T.Helper()
	d.MustSync()
	var all []string
	for _, m := range check.Must(d.Members("plans"))(d.T) {
		rights := m.Rights.String()
		if m.Owner {
			rights = "owner"
		}
		all = append(all, fmt.Sprintf("%s (%s, %s)", m.Address, rights, m.Trust))
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func comesToSeat(d *uatest.Device, want ...string) {
	d.T.Helper()
	check.Eventually(d.T, fmt.Sprintf("%s lists %q", d.Address(), want), func() bool { return roster(d) == strings.Join(want, " ") })
}

// comesToRead waits until "plans" has as many posts as it should, and checks them.
func comesToRead(d *uatest.Device, want ...string) {
	d.T.Helper()
	check.Eventually(d.T, fmt.Sprintf("%s has %q", d.Address(), want), func() bool {
		d.MustSync()
		return len(d.MustList("plans")) >= len(want)
	})
	d.Has("plans", want...)
}

// link returns the one target that the user has by name.
func link(d *uatest.Device) ua.Target {
	d.T.Helper()
	all := check.Must(d.Targets())(d.T)
	if len(all) != 1 || all[0].Name != "plans" {
		d.T.Fatalf("%s has the targets %+v", d.Address(), all)
	}
	return all[0]
}

func comesTo(d *uatest.Device, id target.ID) {
	d.T.Helper()
	check.Eventually(d.T, d.Addr()+" has the successor", func() bool {
		d.MustSync()
		return link(d).ID == id
	})
}

func hasNoMail(d *uatest.Device) {
	d.T.Helper()
	for _, folder := range []ua.Folder{ua.Inbox, ua.Requests, ua.Refused} {
		d.Has(folder)
	}
}

const (
	aliceOwns = "alice@a.example (owner, verified)"
	bobIsIn   = "bob@b.example (post and read, verified)"
	carolIsIn = "carol@c.example (post and read, verified)"
)

func TestAcceptingMakesTheRoster(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	for _, d := range []*uatest.Device{w.Alice, w.Bob, w.carol, w.Bob.Recovered()} {
		comesToSeat(d, aliceOwns, bobIsIn, carolIsIn)
		hasNoMail(d)
	}
}

func TestAKickedMemberNeitherReadsNorAdds(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	second, old := w.Bob.Another(), link(w.Alice).ID
	done := check.Must(w.Alice.Kick(w.Alice.Ctx, "plans", w.carol.Address()))(t)
	check.Equal(t, "members", len(done.Members), 2)

	// Bob has not heard, so this misses the close.
	w.Bob.Deliver("b2", "plans")
	w.Alice.Deliver("a2", "plans")
	bounced := w.carol.MustAwait(w.carol.Start("c2", "plans"), nil).Err()
	if !errors.Is(bounced, wire.Closed) || !strings.Contains(bounced.Error(), "removed you") {
		t.Errorf("Carol's post: %v", bounced)
	}
	for _, d := range []*uatest.Device{w.Alice, w.Bob, second, w.Bob.Recovered(), w.Alice.Recovered()} {
		comesToRead(d, "a1", "b1", "c1", "b2", "a2")
		comesToSeat(d, aliceOwns, bobIsIn)
		hasNoMail(d)
		check.Equal(t, "the link", link(d).ID, done.ID)
	}
	w.carol.Has("plans", "a1", "b1", "c1")
	check.Equal(t, "Carol's link", link(w.carol).ID, old)

	// A newcomer has the whole conversation, and so has one who is let back in.
	dave := uatest.Join(t, w.c, w.c.AddUser("dave"))
	admit(w.Alice, dave, target.Rights{})
	comesToRead(dave, "a1", "b1", "c1", "b2", "a2")
	admit(w.Alice, w.carol, target.Rights{})
	comesToRead(w.carol, "a1", "b1", "c1", "b2", "a2")
	check.Equal(t, "Carol's link", link(w.carol).ID, done.ID)
}

func TestMembersKeepTheirRightsThroughRotationsThatTheyMiss(t *testing.T) {
	w := newTrio(t, target.Room, ua.TargetOptions{})
	admit(w.Alice, w.Bob, target.Rights{Read: true})
	admit(w.Alice, w.carol, target.Rights{Post: true})
	unused := check.Must(w.Alice.Invite(w.Alice.Ctx, "plans", target.Rights{Post: true}))(t)
	var done ua.Rotation
	for _, subject := range []string{"one", "two", "three"} {
		w.Alice.Deliver(subject, "plans")
		done = check.Must(w.Alice.Rotate(w.Alice.Ctx, "plans"))(t)
	}
	w.carol.Deliver("four", "plans")
	comesToRead(w.Bob, "one", "two", "three", "four")
	comesTo(w.carol, done.ID)
	check.Equal(t, "Bob's rights", link(w.Bob).Rights, target.Rights{Read: true})
	check.Equal(t, "Carol's rights", link(w.carol).Rights, target.Rights{Post: true})
	comesToSeat(w.Alice, aliceOwns, "bob@b.example (read, verified)", "carol@c.example (post, verified)")
	for _, d := range []*uatest.Device{w.Alice, w.Bob, w.carol} {
		hasNoMail(d)
	}
	dave := uatest.Join(t, w.c, w.c.AddUser("dave"))
	_, err := dave.Accept(dave.Ctx, unused, "")
	check.Equal(t, "an old invite is void", errors.Is(err, wire.Closed), true)
}

func TestDevicesThatKickAtOnceEndWithOneChain(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	dave := uatest.Join(t, w.A, w.A.AddUser("dave"))
	admit(w.Alice, dave, target.Rights{})
	second := w.Alice.Another()
	var both sync.WaitGroup
	for d, victim := range map[*uatest.Device]keys.Address{w.Alice: w.carol.Address(), second: dave.Address()} {
		both.Go(func() {
			if _, err := d.Kick(d.Ctx, "plans", victim); err != nil {
				t.Error(err)
			}
		})
	}
	both.Wait()
	check.Eventually(t, "both kicks hold", func() bool {
		want := aliceOwns + " " + bobIsIn
		return roster(w.Alice) == want && roster(second) == want && link(w.Alice).ID == link(second).ID
	})
	second.Deliver("a2", "plans")
	comesToRead(w.Bob, "a1", "b1", "c1", "a2")
	comesToRead(w.Alice, "a1", "b1", "c1", "a2")
	w.carol.Has("plans", "a1", "b1", "c1")
	dave.Has("plans", "a1", "b1", "c1")
}

func TestAHandoverWaitsForAMembersServer(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	second := w.Alice.Another()
	w.toC.Cut()
	done := check.Must(w.Alice.Rotate(w.Alice.Ctx, "plans"))(t)
	check.Same(t, "unreached", done.Unreached, []keys.Address{w.carol.Address()})
	w.toC.Heal()
	check.Eventually(t, "the other device has made up for the first", func() bool {
		second.MustSync()
		w.carol.MustSync()
		return link(w.carol).ID == done.ID
	})
}

func TestATransferLeavesTheOldOwnerAMember(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	reader := uatest.Join(t, w.c, w.c.AddUser("dave"))
	admit(w.Alice, reader, target.Rights{Read: true})
	check.Equal(t, "taking what is not offered", errors.Is(w.Bob.TakeOver(w.Bob.Ctx, "plans"), wire.NotFound), true)
	w.Alice.OK(w.Alice.Transfer(w.Alice.Ctx, "plans", w.Bob.Address()))
	check.Eventually(t, "Bob has the offer", func() bool { return w.Bob.TakeOver(w.Bob.Ctx, "plans") == nil })
	check.Equal(t, "Bob owns it before Alice has synced", link(w.Bob).Owner, false)
	check.Eventually(t, "Bob owns it", func() bool {
		w.Alice.MustSync()
		w.Bob.MustSync()
		return link(w.Bob).Owner
	})
	check.Equal(t, "the home", link(w.Alice).Home, "b.example")
	_, err := w.Alice.Kick(w.Alice.Ctx, "plans", w.carol.Address())
	check.Equal(t, "Alice is refused", errors.Is(err, target.ErrNotOwner), true)
	comesToSeat(w.Bob, "alice@a.example (post and read, verified)", "bob@b.example (owner, verified)", carolIsIn, "dave@c.example (read, verified)")

	w.Alice.Deliver("a2", "plans")
	check.Must(w.Bob.Kick(w.Bob.Ctx, "plans", w.Alice.Address()))(t)
	w.Bob.Deliver("b2", "plans")
	for _, d := range []*uatest.Device{w.Bob, w.carol, reader, w.Bob.Recovered()} {
		comesToRead(d, "a1", "b1", "c1", "a2", "b2")
		link(d)
	}
	comesToRead(w.Alice, "a1", "b1", "c1", "a2")
}

func TestLeavingAndDestroyingTakeTheWholeChain(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	done := check.Must(w.Alice.Rotate(w.Alice.Ctx, "plans"))(t)
	comesTo(w.carol, done.ID)
	check.Must(w.carol.Leave(w.carol.Ctx, "plans"))(t)
	w.carol.MustSync()
	comesToSeat(w.Alice, aliceOwns, bobIsIn)
	check.Equal(t, "Carol's targets", len(check.Must(w.carol.Targets())(t)), 0)
	check.Equal(t, "Carol's messages", len(w.carol.MustList(ua.All)), 0)

	check.Must(w.Alice.DestroyTarget(w.Alice.Ctx, "plans"))(t)
	w.Alice.MustSync()
	check.Equal(t, "Alice's messages", len(w.Alice.MustList(ua.All)), 0)
	check.Eventually(t, "Bob's copy is gone", func() bool {
		w.Bob.MustSync()
		return len(w.Bob.MustList(ua.All)) == 0
	})
}

func TestALeaveThatMissesTheCloseStillCounts(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	check.Must(w.Alice.Rotate(w.Alice.Ctx, "plans"))(t)
	check.Must(w.carol.Leave(w.carol.Ctx, "plans"))(t)
	check.Eventually(t, "Carol is out", func() bool {
		w.carol.MustSync()
		return roster(w.Alice) == aliceOwns+" "+bobIsIn
	})
	check.Equal(t, "Carol's targets", len(check.Must(w.carol.Targets())(t)), 0)
}

func TestWhatCannotBeRotatedOrKicked(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	_, err := w.Alice.Kick(w.Alice.Ctx, "plans", "nobody@b.example")
	check.Equal(t, "a stranger", errors.Is(err, wire.NotFound), true)
	_, err = w.Alice.Kick(w.Alice.Ctx, "plans", w.Alice.Address())
	check.Equal(t, "the owner", errors.Is(err, wire.Invalid), true)
	_, err = w.Alice.Kick(w.Alice.Ctx, "plans", slices.Repeat([]keys.Address{w.Bob.Address()}, 101)...)
	check.Equal(t, "too many", errors.Is(err, wire.Invalid), true)
	_, err = w.Bob.Rotate(w.Bob.Ctx, "plans")
	check.Equal(t, "by a member", errors.Is(err, target.ErrNotOwner), true)
	w.Alice.OK(w.Alice.CloseTarget("plans"))
	w.Alice.MustSync()
	_, err = w.Alice.Rotate(w.Alice.Ctx, "plans")
	check.Equal(t, "a closed target", errors.Is(err, wire.Closed), true)
	check.Equal(t, "a post bounces", errors.Is(w.Bob.MustAwait(w.Bob.Start("late", "plans"), nil).Err(), wire.Closed), true)
}
