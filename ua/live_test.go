package ua_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// gathering makes a target, and has each guest accept an invite with the usual rights.
func (d *device) gathering(kind target.Kind, name string, guests ...*device) {
	d.t.Helper()
	must(d.NewTarget(kind, name, ua.TargetOptions{}))(d.t)
	d.admits(name, target.Rights{}, guests...)
}

func (d *device) admits(name string, rights target.Rights, guests ...*device) {
	d.t.Helper()
	invite := must(d.Invite(d.ctx, name, rights))(d.t)
	for _, guest := range guests {
		must(guest.Accept(guest.ctx, invite, ""))(d.t)
	}
}

// ear is a running Tail.
type ear struct {
	t     *testing.T
	heard chan ua.Message
	stop  func()
}

func (d *device) tails(name ua.Folder) *ear {
	d.t.Helper()
	ctx, cancel := context.WithCancel(d.ctx)
	ready, ended := make(chan error, 2), make(chan struct{})
	e := &ear{t: d.t, heard: make(chan ua.Message, 1000), stop: func() { cancel(); <-ended }}
	go func() {
		defer close(ended)
		defer close(e.heard)
		ready <- d.Tail(ctx, name, func() error { ready <- nil; return nil }, func(m ua.Message) error { e.heard <- m; return nil })
	}()
	d.t.Cleanup(e.stop)
	d.ok(<-ready)
	return e
}

func (e *ear) hears(from *device, texts ...string) {
	e.t.Helper()
	for _, text := range texts {
		if m := <-e.heard; m.Preview != text || m.From != from.Address() || m.Trust != ua.Verified || !m.Unstored {
			e.t.Fatalf("heard %+.300v, want %.80q from %s", m, text, from.Address())
		}
	}
}

func (d *device) says(to string, texts ...string) {
	d.t.Helper()
	for _, sent := range must(d.SendTexts(d.ctx, []string{to}, "", texts...))(d.t) {
		d.delivered(sent, nil)
	}
}

func (d *device) sees(name string, want ...*device) {
	d.t.Helper()
	var wanted []ua.Attendee
	for _, w := range want {
		wanted = append(wanted, ua.Attendee{Address: w.Address(), Trust: ua.Verified})
	}
	tatest.Eventually(d.t, fmt.Sprintf("%s sees %v", d.Address(), wanted), func() bool {
		return slices.Equal(must(d.Present(d.ctx, name))(d.t), wanted)
	})
}

// outpost adds a server that is a peer of both, with a user.
func (w *world) outpost(t *testing.T) (carol *device, toA tatest.Peering) {
	c := tatest.Start(t, "c.example")
	tatest.Connect(w.b, c)
	toA = tatest.Connect(w.a, c)
	return join(t, c, c.AddUser("carol")), toA
}

func TestPresenceFollowsRunningAgents(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	carol, _ := w.outpost(t)
	alice.gathering(target.Room, "ops", bob, carol)
	carol.sees("ops")

	ctx, stop := context.WithCancel(alice.ctx)
	ended := make(chan error)
	go func() { ended <- alice.Run(ctx) }()
	first, second := bob.tails("ops"), bob.another().tails(ua.Inbox)
	carol.sees("ops", alice, bob)
	stop()
	equal(t, "it ran until stopped", errors.Is(<-ended, context.Canceled), true)
	first.stop()
	carol.sees("ops", bob)

	// A device that vanishes gives nothing up.
	w.b.Door.Cut()
	second.stop()
	w.a.Advance(wire.SeatTerm)
	carol.sees("ops")
}

func TestPresenceCanBeTurnedOff(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	alice.gathering(target.Live, "call", bob)
	other := bob.another()
	bob.ok(bob.SetShown(false))
	bob.sync()
	hidden := other.tails("call")
	alice.tails("call")
	alice.says("call", "anyone?")
	hidden.hears(alice, "anyone?")
	bob.sees("call", alice)

	alice.gathering(target.Group, "news")
	_, err := alice.Present(alice.ctx, "news")
	equal(t, "a group has no presence", errors.Is(err, wire.Unsupported), true)
}

func TestALivePostReachesOnlyThoseOnline(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	carol, _ := w.outpost(t)
	dave := join(t, w.b, w.b.AddUser("dave"))
	alice.gathering(target.Live, "call", bob, carol, dave)
	bob.says("call", "to nobody")

	ears := []*ear{alice.tails("call"), carol.tails("call"), dave.tails("call")}
	long := strings.Repeat("word ", 500) + "end"
	bob.delivered(bob.Send(bob.ctx, ua.Draft{To: []string{"call"}, Text: strings.NewReader(long)}))
	bob.says("call", "one", "two")
	for _, e := range ears {
		e.hears(bob, long, "one", "two")
	}
	ears[1].stop()
	alice.says("call", "while carol is away")
	ears[2].hears(alice, "while carol is away")
	back := carol.tails("call")
	alice.says("call", "welcome back")
	back.hears(alice, "welcome back")

	for _, d := range []*device{alice, bob, carol, dave} {
		for _, folder := range []ua.Folder{"call", ua.Sent, ua.All} {
			d.has(folder)
		}
		for delivery, err := range d.Outbox() {
			t.Errorf("the outbox of %s has %+v, %v", d.Address(), delivery, err)
		}
	}
}

func TestALivePostCrossesEachLinkOnce(t *testing.T) {
	w := newWorld(t)
	carol, toA := w.outpost(t)
	listeners := []*device{w.bob, join(t, w.b, w.b.AddUser("dave")), join(t, w.b, w.b.AddUser("erin")), carol}
	w.alice.gathering(target.Live, "call", listeners...)
	var ears []*ear
	for _, d := range listeners {
		ears = append(ears, d.tails("call"))
	}
	links := []tatest.Peering{w.peering, toA}
	carried := func(i int) int64 { return links[i].Forth.Carried() + links[i].Back.Carried() }
	before, text := []int64{carried(0), carried(1)}, strings.Repeat("x", tism.MaxSmall)
	w.bob.says("call", text, text, text, text)
	for _, e := range ears {
		e.hears(w.bob, text, text, text, text)
	}
	for i := range links {
		equal(t, "the copies that crossed", (carried(i)-before[i])/(4*tism.MaxSmall), 1)
	}
}

func TestWhatALiveTargetRefuses(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	alice.gathering(target.Live, "call")
	alice.admits("call", target.Rights{Post: true}, bob)
	heard := alice.tails("call")
	for what, draft := range map[string]ua.Draft{
		"alone":     {To: []string{"call", alice.address()}},
		"only text": {To: []string{"call"}, Attachments: attach("f", noise(10))},
		"64 KiB":    {To: []string{"call"}, Text: strings.NewReader(strings.Repeat("x", 2*tism.MaxSmall))},
	} {
		_, err := bob.Send(bob.ctx, draft)
		equal(t, fmt.Sprintf("%v says %q", err, what), err != nil && strings.Contains(err.Error(), what), true)
	}
	_, err := bob.Present(bob.ctx, "call")
	equal(t, "one who only posts sees nobody", errors.Is(err, target.ErrNotReader), true)

	for _, link := range []interface {
		Cut()
		Heal()
	}{w.b.Door, w.peering} {
		link.Cut()
		_, err = bob.SendTexts(bob.ctx, []string{"call"}, "", "lost")
		equal(t, "sending fails while a link is cut", err != nil, true)
		link.Heal()
	}
	bob.has(ua.Sent)
	bob.says("call", "heard")
	heard.hears(bob, "heard")
}

func TestAListenerOutlastsAKickThatSilencesAnother(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	mallory := join(t, w.b, w.b.AddUser("mallory"))
	alice.gathering(target.Live, "call", bob, mallory)
	stays, kicked := bob.tails("call"), mallory.tails("call")
	tatest.Eventually(t, "the owner knows of both", func() bool {
		alice.sync()
		return len(must(alice.Members("call"))(t)) == 3
	})
	must(alice.Kick(alice.ctx, "call", mallory.Address()))(t)
	_, err := mallory.SendTexts(mallory.ctx, []string{"call"}, "", "still here")
	equal(t, "the kicked one's post fails", err != nil, true)
	tatest.Eventually(t, "the other hears again", func() bool {
		alice.says("call", "after")
		return len(stays.heard) > 0
	})
	stays.hears(alice, "after")
	equal(t, "what the kicked one heard", len(kicked.heard), 0)
}
