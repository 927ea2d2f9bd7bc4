package ua_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// gathering makes a target, and has each guest accept an invite with the usual rights.
func gathering(d *uatest.Device, kind target.Kind, name string, guests ...*uatest.Device) {
	d.T.Helper()
	check.Must(d.NewTarget(kind, name, ua.TargetOptions{}))(d.T)
	admits(d, name, target.Rights{}, guests...)
}

func admits(d *uatest.Device, name string, rights target.Rights, guests ...*uatest.Device) {
	d.T.Helper()
	invite := check.Must(d.Invite(d.Ctx, name, rights))(d.T)
	for _, guest := range guests {
		check.Must(guest.Accept(guest.Ctx, invite, ""))(d.T)
	}
}

// ear is a running Tail.
type ear struct {
	t     *testing.T
	heard chan ua.Message
	stop  func()
}

func tails(d *uatest.Device, name ua.Folder) *ear {
	d.T.Helper()
	ctx, cancel := context.WithCancel(d.Ctx)
	ready, ended := make(chan error, 2), make(chan struct{})
	e := &ear{t: d.T, heard: make(chan ua.Message, 1000), stop: func() { cancel(); <-ended }}
	go func() {
		defer close(ended)
		defer close(e.heard)
		ready <- d.Tail(ctx, name, func() error { ready <- nil; return nil }, func(m ua.Message) error { e.heard <- m; return nil })
	}()
	d.T.Cleanup(e.stop)
	d.OK(<-ready)
	return e
}

func (e *ear) hears(from *uatest.Device, texts ...string) {
	e.t.Helper()
	for _, text := range texts {
		if m := <-e.heard; m.Preview != text || m.From != from.Address() || m.Trust != ua.Verified || !m.Unstored {
			e.t.Fatalf("heard %+.300v, want %.80q from %s", m, text, from.Address())
		}
	}
}

func says(d *uatest.Device, to string, texts ...string) {
	d.T.Helper()
	for _, sent := range check.Must(d.SendTexts(d.Ctx, []string{to}, "", texts...))(d.T) {
		d.Delivered(sent, nil)
	}
}

func sees(d *uatest.Device, name string, want ...*uatest.Device) {
	d.T.Helper()
	var wanted []ua.Attendee
	for _, w := range want {
		wanted = append(wanted, ua.Attendee{Address: w.Address(), Trust: ua.Verified})
	}
	check.Eventually(d.T, fmt.Sprintf("%s sees %v", d.Address(), wanted), func() bool {
		return slices.Equal(check.Must(d.Present(d.Ctx, name))(d.T), wanted)
	})
}

// outpost adds a server that is a peer of both, with a user.
func outpost(w *uatest.World, t *testing.T) (carol *uatest.Device, toA tatest.Peering) {
	c := tatest.Start(t, "c.example")
	tatest.Connect(w.B, c)
	toA = tatest.Connect(w.A, c)
	return uatest.Join(t, c, c.AddUser("carol")), toA
}

func TestPresenceFollowsRunningAgents(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	carol, _ := outpost(w, t)
	gathering(alice, target.Room, "ops", bob, carol)
	sees(carol, "ops")

	ctx, stop := context.WithCancel(alice.Ctx)
	ended := make(chan error)
	go func() { ended <- alice.Run(ctx) }()
	first, second := tails(bob, "ops"), tails(bob.Another(), ua.Inbox)
	sees(carol, "ops", alice, bob)
	stop()
	check.Equal(t, "it ran until stopped", errors.Is(<-ended, context.Canceled), true)
	first.stop()
	sees(carol, "ops", bob)

	// A device that vanishes gives nothing up.
	w.B.Door.Cut()
	second.stop()
	w.A.Advance(wire.SeatTerm)
	sees(carol, "ops")
}

func TestPresenceCanBeTurnedOff(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	gathering(alice, target.Live, "call", bob)
	other := bob.Another()
	bob.OK(bob.SetShown(false))
	bob.MustSync()
	hidden := tails(other, "call")
	tails(alice, "call")
	says(alice, "call", "anyone?")
	hidden.hears(alice, "anyone?")
	sees(bob, "call", alice)

	gathering(alice, target.Group, "news")
	_, err := alice.Present(alice.Ctx, "news")
	check.Equal(t, "a group has no presence", errors.Is(err, wire.Unsupported), true)
}

func TestALivePostReachesOnlyThoseOnline(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	carol, _ := outpost(w, t)
	dave := uatest.Join(t, w.B, w.B.AddUser("dave"))
	gathering(alice, target.Live, "call", bob, carol, dave)
	says(bob, "call", "to nobody")

	ears := []*ear{tails(alice, "call"), tails(carol, "call"), tails(dave, "call")}
	long := strings.Repeat("word ", 500) + "end"
	bob.Delivered(bob.Send(bob.Ctx, ua.Draft{To: []string{"call"}, Text: strings.NewReader(long)}))
	says(bob, "call", "one", "two")
	for _, e := range ears {
		e.hears(bob, long, "one", "two")
	}
	ears[1].stop()
	says(alice, "call", "while carol is away")
	ears[2].hears(alice, "while carol is away")
	back := tails(carol, "call")
	says(alice, "call", "welcome back")
	back.hears(alice, "welcome back")

	for _, d := range []*uatest.Device{alice, bob, carol, dave} {
		for _, folder := range []ua.Folder{"call", ua.Sent, ua.All} {
			d.Has(folder)
		}
		for delivery, err := range d.Outbox() {
			t.Errorf("the outbox of %s has %+v, %v", d.Address(), delivery, err)
		}
	}
}

func TestALivePostCrossesEachLinkOnce(t *testing.T) {
	w := uatest.NewWorld(t)
	carol, toA := outpost(w, t)
	listeners := []*uatest.Device{w.Bob, uatest.Join(t, w.B, w.B.AddUser("dave")), uatest.Join(t, w.B, w.B.AddUser("erin")), carol}
	gathering(w.Alice, target.Live, "call", listeners...)
	var ears []*ear
	for _, d := range listeners {
		ears = append(ears, tails(d, "call"))
	}
	links := []tatest.Peering{w.Peering, toA}
	carried := func(i int) int64 { return links[i].Forth.Carried() + links[i].Back.Carried() }
	before, text := []int64{carried(0), carried(1)}, strings.Repeat("x", tism.MaxSmall)
	says(w.Bob, "call", text, text, text, text)
	for _, e := range ears {
		e.hears(w.Bob, text, text, text, text)
	}
	for i := range links {
		check.Equal(t, "the copies that crossed", (carried(i)-before[i])/(4*tism.MaxSmall), 1)
	}
}

func TestWhatALiveTargetRefuses(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	gathering(alice, target.Live, "call")
	admits(alice, "call", target.Rights{Post: true}, bob)
	heard := tails(alice, "call")
	for what, draft := range map[string]ua.Draft{
		"alone":     {To: []string{"call", alice.Addr()}},
		"only text": {To: []string{"call"}, Attachments: uatest.Attach("f", uatest.Noise(10))},
		"64 KiB":    {To: []string{"call"}, Text: strings.NewReader(strings.Repeat("x", 2*tism.MaxSmall))},
	} {
		_, err := bob.Send(bob.Ctx, draft)
		check.Equal(t, fmt.Sprintf("%v says %q", err, what), err != nil && strings.Contains(err.Error(), what), true)
	}
	_, err := bob.Present(bob.Ctx, "call")
	check.Equal(t, "one who only posts sees nobody", errors.Is(err, target.ErrNotReader), true)

	for _, link := range []interface {
		Cut()
		Heal()
	}{w.B.Door, w.Peering} {
		link.Cut()
		_, err = bob.SendTexts(bob.Ctx, []string{"call"}, "", "lost")
		check.Equal(t, "sending fails while a link is cut", err != nil, true)
		link.Heal()
	}
	bob.Has(ua.Sent)
	says(bob, "call", "heard")
	heard.hears(bob, "heard")
}

func TestAListenerOutlastsAKickThatSilencesAnother(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	mallory := uatest.Join(t, w.B, w.B.AddUser("mallory"))
	gathering(alice, target.Live, "call", bob, mallory)
	stays, kicked := tails(bob, "call"), tails(mallory, "call")
	check.Eventually(t, "the owner knows of both", func() bool {
		alice.MustSync()
		return len(check.Must(alice.Members("call"))(t)) == 3
	})
	check.Must(alice.Kick(alice.Ctx, "call", mallory.Address()))(t)
	_, err := mallory.SendTexts(mallory.Ctx, []string{"call"}, "", "still here")
	check.Equal(t, "the kicked one's post fails", err != nil, true)
	check.Eventually(t, "the other hears again", func() bool {
		says(alice, "call", "after")
		return len(stays.heard) > 0
	})
	stays.hears(alice, "after")
	check.Equal(t, "what the kicked one heard", len(kicked.heard), 0)
}
