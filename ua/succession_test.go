package ua_test

import (
	"errors"
	"fmt"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestARevokedDeviceCannotWorkOutASuccessor(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	stolen, old := w.Alice.Another(), link(w.Alice)
	salt := func(d *uatest.Device) (keys.Hash, error) {
		_, server := d.Dishonest()
		return wire.Salt.Call(d.Ctx, server, old.ID)
	}
	_, err := salt(stolen)
	check.Equal(t, "asking ahead is refused", errors.Is(err, wire.Unavailable), true)
	w.Alice.OK(w.Alice.Revoke(w.Alice.Ctx, stolen.DeviceName()))
	next := check.Must(w.Alice.Rotate(w.Alice.Ctx, "plans"))(t)
	_, err = salt(stolen)
	check.Equal(t, "asking afterwards is refused", errors.Is(err, wire.Denied), true)
	_, err = salt(uatest.Join(t, w.A, w.A.AddUser("dave")))
	check.Equal(t, "asking from another account is refused", errors.Is(err, wire.NotFound), true)

	w.A.Restart()
	given := check.Must(salt(w.Alice))(t)
	seed := keys.Secret(ring(stolen).Account).Derive("successor", old.ID[:], given[:])
	check.Equal(t, "the successor that the salt gives", target.New(seed, old.Lifetime).ID, next.ID)
}

// restart leaves a device with no more than is on its disk.
func restart(d *uatest.Device) {
	d.Close()
	d.Agent = check.Must(ua.Open(d.Dir, d.Options()))(d.T)
}

// eachStep runs a case in a new world for each point in a command, until it says
// that the command came to its end.
func eachStep(t *testing.T, run func(t *testing.T, allowed int64) (finished bool)) {
	t.Parallel()
	const stride, mostSteps = 9000, 60
	for step, finished := int64(1), false; !finished; step++ {
		passed := t.Run(fmt.Sprint(step*stride, " bytes"), func(t *testing.T) { finished = run(t, step*stride) })
		if !passed || step == mostSteps || finished && step < 5 {
			t.Fatalf("stopped at step %d", step)
		}
	}
}

// team is one server, where Alice has two devices and a room with three others.
type team struct{ alice, second, bob, carol, dave *uatest.Device }

func newTeam(t *testing.T) team {
	server := tatest.Start(t, "a.example")
	user := func(name keys.Name) *uatest.Device { return uatest.Join(t, server, server.AddUser(name)) }
	o := team{alice: user("alice"), bob: user("bob"), carol: user("carol"), dave: user("dave")}
	check.Must(o.alice.NewTarget(target.Room, "plans", ua.TargetOptions{}))(t)
	for _, d := range []*uatest.Device{o.bob, o.carol, o.dave} {
		admit(o.alice, d, target.Rights{})
	}
	o.bob.Deliver("b1", "plans")
	o.second = o.alice.Another()
	o.second.Phrase = o.alice.Phrase
	return o
}

// interrupt runs a command until so many bytes have crossed the server's door.
func (o team) interrupt(allowed int64, command func() error) (finished bool) {
	door := o.alice.Server.Door
	door.CutAfter(allowed)
	err := command()
	restart(o.alice)
	door.Heal()
	for _, d := range []*uatest.Device{o.second, o.bob, o.carol, o.dave} {
		restart(d)
	}
	return err == nil
}

// interruptKick cuts off the first device's kick of Carol.
func (o team) interruptKick(allowed int64) (finished bool) {
	return o.interrupt(allowed, func() error {
		_, err := o.alice.Kick(o.alice.Ctx, "plans", o.carol.Address())
		return err
	})
}

// repeatKick is what its user does next, whether or not anything had been logged.
func (o team) repeatKick(d *uatest.Device) {
	if _, err := d.Kick(d.Ctx, "plans", o.carol.Address()); !errors.Is(err, wire.NotFound) {
		d.OK(err)
	}
}

// agree checks that those who are in have one conversation, which the others lack.
func agree(in, out []*uatest.Device) {
	in[0].T.Helper()
	in[0].Deliver("after", "plans")
	for _, d := range in {
		check.Eventually(d.T, d.Addr()+" has the latest link", func() bool {
			for _, each := range in {
				each.MustSync()
			}
			return link(d).ID == link(in[0]).ID
		})
		comesToRead(d, "b1", "after")
	}
	for _, d := range out {
		d.Has("plans", "b1")
		check.Equal(d.T, d.Addr()+" was told", link(d).Removed, true)
	}
}

func TestAnotherDeviceFinishesAKickFromAnyStep(t *testing.T) {
	eachStep(t, func(t *testing.T, allowed int64) bool {
		o := newTeam(t)
		finished := o.interruptKick(allowed)
		o.second.MustSync()
		o.repeatKick(o.second)
		agree([]*uatest.Device{o.second, o.bob, o.dave}, []*uatest.Device{o.carol})
		comesToRead(o.alice, "b1", "after")
		check.Equal(t, "the first device's link", link(o.alice).ID, link(o.second).ID)
		return finished
	})
}

func TestAKickHoldsWhateverStepAnotherDevicesKickIsAt(t *testing.T) {
	eachStep(t, func(t *testing.T, allowed int64) bool {
		o := newTeam(t)
		finished := o.interruptKick(allowed)
		check.Must(o.second.Kick(o.second.Ctx, "plans", o.dave.Address()))(t)
		o.repeatKick(o.alice)
		agree([]*uatest.Device{o.alice, o.second, o.bob}, []*uatest.Device{o.carol, o.dave})
		return finished
	})
}

func TestKeysAreReplacedWhateverStepAKickIsAt(t *testing.T) {
	eachStep(t, func(t *testing.T, allowed int64) bool {
		o := newTeam(t)
		stolen := o.alice.Another()
		finished := o.interruptKick(allowed)
		restart(stolen)
		stolen.MustSync()
		rotateOut(o.second, stolen)
		rekey(o.alice, o.second.Phrase)
		o.repeatKick(o.alice)
		o.second.MustSync()
		agree([]*uatest.Device{o.second, o.alice, o.bob, o.dave}, []*uatest.Device{o.carol})
		check.Equal(t, "the stolen device has the keys", stolen.Holds(link(o.bob).ID), false)
		return finished
	})
}

func TestAnyDeviceRotatesTheTargetsOfOneThatDiedReplacingKeys(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	stolen, old := w.Alice.Another(), link(w.Alice).ID
	w.Alice.OK(w.Alice.OnlyReplaceKeys(w.Alice.Ctx, stolen.DeviceName(), w.Alice.Phrase))
	next := link(w.Alice.Recovered()).ID
	check.Equal(t, "it was rotated", next != old, true)
	comesTo(w.Bob, next)
}

func TestReplacingKeysWithdrawsAThiefsTransfer(t *testing.T) {
	w := newRoom(t, threeHomes)
	stolen := w.Alice.Another()
	offer(stolen, w.Bob)
	w.Peering.Cut()
	w.toC.Cut()
	stolen.MustSync()
	check.Equal(t, "the transfer has begun", link(stolen).Rotating, true)
	rotateOut(w.Alice, stolen)
	w.Peering.Heal()
	w.toC.Heal()
	w.Alice.Deliver("a2", "plans")
	for _, d := range []*uatest.Device{w.Alice, w.Bob, w.carol} {
		comesToRead(d, "a1", "b1", "c1", "a2")
		check.Equal(t, d.Addr()+" owns it", link(d).Owner, d == w.Alice)
	}
}

func TestAKickedHeirDoesNotInherit(t *testing.T) {
	w := newRoom(t, threeHomes)
	offer(w.Alice, w.Bob)
	w.Peering.Cut()
	w.toC.Cut()
	w.Alice.MustSync()
	_, err := w.Alice.Kick(w.Alice.Ctx, "plans", w.Bob.Address())
	check.Equal(t, "the kick has to wait", errors.Is(err, wire.Unavailable), true)
	w.Peering.Heal()
	w.toC.Heal()
	w.Alice.Deliver("a2", "plans")
	comesToRead(w.carol, "a1", "b1", "c1", "a2")
	check.Equal(t, "Alice owns it", link(w.Alice).Owner, true)
	check.Equal(t, "Bob has the keys", w.Bob.Holds(link(w.Alice).ID), false)
}

func TestAnHeirWhoReplacesKeysRotatesWhatTheyInherit(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	stolen := w.Bob.Another()
	offer(w.Alice, w.Bob)
	stolen.MustSync()
	rotateOut(w.Bob, stolen)
	comesToOwn(w.Bob, w.Alice)
	w.Bob.Deliver("b2", "plans")
	check.Equal(t, "the stolen device has the keys", stolen.Holds(link(w.Bob).ID), false)
	dave := uatest.Join(t, w.c, w.c.AddUser("dave"))
	admit(w.Bob, dave, target.Rights{})
	for _, d := range []*uatest.Device{w.Alice, w.carol, dave} {
		comesToRead(d, "a1", "b1", "c1", "b2")
		check.Equal(t, "the link", link(d).ID, link(w.Bob).ID)
	}
}

func TestAnHeirSeatsOnlyThoseWhomTheOwnerHad(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	room, _ := keysOfPlans(w.carol)
	outsider := uatest.Join(t, w.c, w.c.AddUser("dave"))
	check.Must(outsider.NewTarget(target.Room, "plans", ua.TargetOptions{}))(t)
	dave, _ := outsider.Dishonest()
	_, sealing := keysOfPlans(outsider)
	notice := room.Join(dave, sealing, tism.At(w.c.Now()), false)
	w.Bob.OK(w.Bob.Slip(forge(outsider, room, dave, w.c.Now(), tism.Summary{Type: tism.Join}, codec.Encode(notice))))
	comesToSeat(w.Bob, aliceOwns, bobIsIn, carolIsIn, "dave@c.example (post and read, verified)")
	offer(w.Alice, w.Bob)
	comesToOwn(w.Bob, w.Alice)
	comesToSeat(w.Bob, "alice@a.example (post and read, verified)", "bob@b.example (owner, verified)", carolIsIn)
}

func TestAKeyReplacementThatIsCutOffAnywhereRotatesEachTargetOnce(t *testing.T) {
	t.Parallel()
	o := newTeam(t)
	alice, stolen, old := o.alice, o.second.DeviceName(), link(o.alice).ID
	everyone := []*uatest.Device{alice, o.bob, o.carol, o.dave}
	for _, d := range append(everyone, o.second) {
		d.Close()
	}
	cuts := int64(1)
	for ; ; cuts++ {
		alice.Server.Door.CutAfter(cuts * 5000)
		agent, err := ua.RevokeAndRotate(alice.Ctx, alice.Dir, stolen, alice.Phrase, alice.Options())
		if alice.Server.Door.Heal(); err == nil {
			alice.Agent = agent
			break
		} else if cuts == 100 {
			t.Fatal(err)
		}
	}
	check.Equal(t, "it was cut off", cuts > 5, true)
	for _, d := range everyone {
		restart(d)
	}
	agree(everyone, nil)
	next, _ := keysOfPlans(alice)
	check.Equal(t, "what it follows", check.Must(next.OpenTitle(link(alice).Terms.Title))(t).Follows.From, old)
	check.Equal(t, "the generation", alice.Generation(), 2)
}

func TestAnotherDeviceFinishesATransferFromAnyStep(t *testing.T) {
	eachStep(t, func(t *testing.T, allowed int64) bool {
		o := newTeam(t)
		offer(o.alice, o.bob)
		finished := o.interrupt(allowed, func() error { return o.alice.Sync(o.alice.Ctx) })
		comesToOwn(o.bob, o.second)
		agree([]*uatest.Device{o.bob, o.second, o.carol, o.dave}, nil)
		comesToRead(o.alice, "b1", "after")
		check.Equal(t, "the members", len(check.Must(o.bob.Members("plans"))(t)), 4)
		return finished
	})
}
