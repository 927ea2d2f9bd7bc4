package ua_test

import (
	"errors"
	"fmt"
	"testing"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

func TestARevokedDeviceCannotWorkOutASuccessor(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	stolen, old := w.alice.another(), w.alice.link()
	salt := func(d *device) (keys.Hash, error) {
		_, server := d.Dishonest()
		return wire.Salt.Call(d.ctx, server, old.ID)
	}
	_, err := salt(stolen)
	equal(t, "asking ahead is refused", errors.Is(err, wire.Unavailable), true)
	w.alice.ok(w.alice.Revoke(w.alice.ctx, stolen.DeviceName()))
	next := must(w.alice.Rotate(w.alice.ctx, "plans"))(t)
	_, err = salt(stolen)
	equal(t, "asking afterwards is refused", errors.Is(err, wire.Denied), true)
	_, err = salt(join(t, w.a, w.a.AddUser("dave")))
	equal(t, "asking from another account is refused", errors.Is(err, wire.NotFound), true)

	w.a.Restart()
	given := must(salt(w.alice))(t)
	seed := keys.Secret(stolen.ring().Account).Derive("successor", old.ID[:], given[:])
	equal(t, "the successor that the salt gives", target.New(seed, old.Lifetime).ID, next.ID)
}

// restart leaves a device with no more than is on its disk.
func (d *device) restart() {
	d.Close()
	d.Agent = must(ua.Open(d.dir, d.options()))(d.t)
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
type team struct{ alice, second, bob, carol, dave *device }

func newTeam(t *testing.T) team {
	server := tatest.Start(t, "a.example")
	user := func(name keys.Name) *device { return join(t, server, server.AddUser(name)) }
	o := team{alice: user("alice"), bob: user("bob"), carol: user("carol"), dave: user("dave")}
	must(o.alice.NewTarget(target.Room, "plans", ua.TargetOptions{}))(t)
	for _, d := range []*device{o.bob, o.carol, o.dave} {
		o.alice.admit(d, target.Rights{})
	}
	o.bob.send("b1", "plans")
	o.second = o.alice.another()
	o.second.phrase = o.alice.phrase
	return o
}

// interrupt runs a command until so many bytes have crossed the server's door.
func (o team) interrupt(allowed int64, command func() error) (finished bool) {
	door := o.alice.server.Door
	door.CutAfter(allowed)
	err := command()
	o.alice.restart()
	door.Heal()
	for _, d := range []*device{o.second, o.bob, o.carol, o.dave} {
		d.restart()
	}
	return err == nil
}

// interruptKick cuts off the first device's kick of Carol.
func (o team) interruptKick(allowed int64) (finished bool) {
	return o.interrupt(allowed, func() error {
		_, err := o.alice.Kick(o.alice.ctx, "plans", o.carol.Address())
		return err
	})
}

// repeatKick is what its user does next, whether or not anything had been logged.
func (o team) repeatKick(d *device) {
	if _, err := d.Kick(d.ctx, "plans", o.carol.Address()); !errors.Is(err, wire.NotFound) {
		d.ok(err)
	}
}

// agree checks that those who are in have one conversation, which the others lack.
func agree(in, out []*device) {
	in[0].t.Helper()
	in[0].send("after", "plans")
	for _, d := range in {
		tatest.Eventually(d.t, d.address()+" has the latest link", func() bool {
			for _, each := range in {
				each.sync()
			}
			return d.link().ID == in[0].link().ID
		})
		d.comesToHave("b1", "after")
	}
	for _, d := range out {
		d.has("plans", "b1")
		equal(d.t, d.address()+" was told", d.link().Removed, true)
	}
}

func TestAnotherDeviceFinishesAKickFromAnyStep(t *testing.T) {
	eachStep(t, func(t *testing.T, allowed int64) bool {
		o := newTeam(t)
		finished := o.interruptKick(allowed)
		o.second.sync()
		o.repeatKick(o.second)
		agree([]*device{o.second, o.bob, o.dave}, []*device{o.carol})
		o.alice.comesToHave("b1", "after")
		equal(t, "the first device's link", o.alice.link().ID, o.second.link().ID)
		return finished
	})
}

func TestAKickHoldsWhateverStepAnotherDevicesKickIsAt(t *testing.T) {
	eachStep(t, func(t *testing.T, allowed int64) bool {
		o := newTeam(t)
		finished := o.interruptKick(allowed)
		must(o.second.Kick(o.second.ctx, "plans", o.dave.Address()))(t)
		o.repeatKick(o.alice)
		agree([]*device{o.alice, o.second, o.bob}, []*device{o.carol, o.dave})
		return finished
	})
}

func TestKeysAreReplacedWhateverStepAKickIsAt(t *testing.T) {
	eachStep(t, func(t *testing.T, allowed int64) bool {
		o := newTeam(t)
		stolen := o.alice.another()
		finished := o.interruptKick(allowed)
		stolen.restart()
		stolen.sync()
		o.second.rotateOut(stolen)
		o.alice.rekey(o.second.phrase)
		o.repeatKick(o.alice)
		o.second.sync()
		agree([]*device{o.second, o.alice, o.bob, o.dave}, []*device{o.carol})
		equal(t, "the stolen device has the keys", stolen.Holds(o.bob.link().ID), false)
		return finished
	})
}

func TestAnyDeviceRotatesTheTargetsOfOneThatDiedReplacingKeys(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	stolen, old := w.alice.another(), w.alice.link().ID
	w.alice.ok(w.alice.OnlyReplaceKeys(w.alice.ctx, stolen.DeviceName(), w.alice.phrase))
	next := w.alice.recovered().link().ID
	equal(t, "it was rotated", next != old, true)
	w.bob.comesTo(next)
}

func TestReplacingKeysWithdrawsAThiefsTransfer(t *testing.T) {
	w := newRoom(t, threeHomes)
	stolen := w.alice.another()
	stolen.offer(w.bob)
	w.peering.Cut()
	w.toC.Cut()
	stolen.sync()
	equal(t, "the transfer has begun", stolen.link().Rotating, true)
	w.alice.rotateOut(stolen)
	w.peering.Heal()
	w.toC.Heal()
	w.alice.send("a2", "plans")
	for _, d := range []*device{w.alice, w.bob, w.carol} {
		d.comesToHave("a1", "b1", "c1", "a2")
		equal(t, d.address()+" owns it", d.link().Owner, d == w.alice)
	}
}

func TestAKickedHeirDoesNotInherit(t *testing.T) {
	w := newRoom(t, threeHomes)
	w.alice.offer(w.bob)
	w.peering.Cut()
	w.toC.Cut()
	w.alice.sync()
	_, err := w.alice.Kick(w.alice.ctx, "plans", w.bob.Address())
	equal(t, "the kick has to wait", errors.Is(err, wire.Unavailable), true)
	w.peering.Heal()
	w.toC.Heal()
	w.alice.send("a2", "plans")
	w.carol.comesToHave("a1", "b1", "c1", "a2")
	equal(t, "Alice owns it", w.alice.link().Owner, true)
	equal(t, "Bob has the keys", w.bob.Holds(w.alice.link().ID), false)
}

func TestAnHeirWhoReplacesKeysRotatesWhatTheyInherit(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	stolen := w.bob.another()
	w.alice.offer(w.bob)
	stolen.sync()
	w.bob.rotateOut(stolen)
	w.bob.comesToOwn(w.alice)
	w.bob.send("b2", "plans")
	equal(t, "the stolen device has the keys", stolen.Holds(w.bob.link().ID), false)
	dave := join(t, w.c, w.c.AddUser("dave"))
	w.bob.admit(dave, target.Rights{})
	for _, d := range []*device{w.alice, w.carol, dave} {
		d.comesToHave("a1", "b1", "c1", "b2")
		equal(t, "the link", d.link().ID, w.bob.link().ID)
	}
}

func TestAnHeirSeatsOnlyThoseWhomTheOwnerHad(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	room, _ := w.carol.keysOfPlans()
	outsider := join(t, w.c, w.c.AddUser("dave"))
	must(outsider.NewTarget(target.Room, "plans", ua.TargetOptions{}))(t)
	dave, _ := outsider.Dishonest()
	_, sealing := outsider.keysOfPlans()
	notice := room.Join(dave, sealing, tism.At(w.c.Now()), false)
	w.bob.ok(w.bob.Slip(outsider.forge(room, dave, w.c.Now(), tism.Summary{Type: tism.Join}, codec.Encode(notice))))
	w.bob.comesToSeat(aliceOwns, bobIsIn, carolIsIn, "dave@c.example (post and read, verified)")
	w.alice.offer(w.bob)
	w.bob.comesToOwn(w.alice)
	w.bob.comesToSeat("alice@a.example (post and read, verified)", "bob@b.example (owner, verified)", carolIsIn)
}

func TestAKeyReplacementThatIsCutOffAnywhereRotatesEachTargetOnce(t *testing.T) {
	t.Parallel()
	o := newTeam(t)
	alice, stolen, old := o.alice, o.second.DeviceName(), o.alice.link().ID
	everyone := []*device{alice, o.bob, o.carol, o.dave}
	for _, d := range append(everyone, o.second) {
		d.Close()
	}
	cuts := int64(1)
	for ; ; cuts++ {
		alice.server.Door.CutAfter(cuts * 5000)
		agent, err := ua.RevokeAndRotate(alice.ctx, alice.dir, stolen, alice.phrase, alice.options())
		if alice.server.Door.Heal(); err == nil {
			alice.Agent = agent
			break
		} else if cuts == 100 {
			t.Fatal(err)
		}
	}
	equal(t, "it was cut off", cuts > 5, true)
	for _, d := range everyone {
		d.restart()
	}
	agree(everyone, nil)
	next, _ := alice.keysOfPlans()
	equal(t, "what it follows", must(next.OpenTitle(alice.link().Terms.Title))(t).Follows.From, old)
	equal(t, "the generation", alice.Generation(), 2)
}

func TestAnotherDeviceFinishesATransferFromAnyStep(t *testing.T) {
	eachStep(t, func(t *testing.T, allowed int64) bool {
		o := newTeam(t)
		o.alice.offer(o.bob)
		finished := o.interrupt(allowed, func() error { return o.alice.Sync(o.alice.ctx) })
		o.bob.comesToOwn(o.second)
		agree([]*device{o.bob, o.second, o.carol, o.dave}, nil)
		o.alice.comesToHave("b1", "after")
		equal(t, "the members", len(must(o.bob.Members("plans"))(t)), 4)
		return finished
	})
}
