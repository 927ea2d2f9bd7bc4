package moving_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// stream has Bob write to Alice and to her room, until what it returns is called. That
// waits for every delivery, and returns the subjects.
func (w *world) stream() (stop func() []string) {
	const most = 60
	var subjects []string
	var sent []ua.Outgoing
	var failed error
	var writer sync.WaitGroup
	ctx, cancel := context.WithCancel(w.Bob.Ctx)
	writer.Go(func() {
		for tick := time.Tick(100 * time.Millisecond); ctx.Err() == nil && failed == nil && len(sent) < most; <-tick {
			subject := fmt.Sprint("number ", len(sent))
			for _, to := range []string{"alice@a.example", "den"} {
				one, err := w.Bob.Send(w.Bob.Ctx, ua.Draft{To: []string{to}, Subject: subject, Text: strings.NewReader(to)})
				sent, failed = append(sent, one), errors.Join(failed, err)
			}
			subjects = append(subjects, subject)
		}
	})
	w.t.Cleanup(func() { cancel(); writer.Wait() })
	return func() []string {
		cancel()
		writer.Wait()
		check.OK(w.t, failed)
		w.Bob.Delivered(w.Bob.Start("last", "alice@a.example"), nil)
		w.Bob.Delivered(w.Bob.Start("last", "den"), nil)
		check.Eventually(w.t, "Bob's queue is empty", func() bool { return len(tatest.Operate(w.B, wire.Queue, nil)) == 0 })
		for _, one := range sent {
			w.Bob.Delivered(one, nil)
		}
		return append(subjects, "last")
	}
}

// moveUntil begins a move, and gives it up as soon as something holds. It calls copied
// between the first copy and the departure.
func (w *world) moveUntil(link wire.JoinLink, copied func(), enough func() bool) {
	options := w.Alice.Options()
	options.Progress = func(t ua.Transfer) {
		if t.Phase == ua.Copying && t.Ended {
			copied()
		}
	}
	agent := check.Must(ua.Open(w.Alice.Dir, options))(w.t)
	ctx, cancel := context.WithCancel(w.Alice.Ctx)
	var mover sync.WaitGroup
	mover.Go(func() {
		if moved, err := agent.Relocate(ctx, link, func(ua.Outlook) error { return nil }); err == nil {
			agent = moved
		}
		agent.Close()
	})
	defer mover.Wait()
	defer cancel()
	check.Eventually(w.t, "the move has come far enough", enough)
}

func (w *world) departed() bool { return account(w.A, "alice").Moved != "" }

func TestNoMailIsLostWhereverAMoveStops(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*world, wire.JoinLink){
		"nowhere": func(*world, wire.JoinLink) {},
		"within a body": func(w *world, link wire.JoinLink) {
			w.AC.Back.CutAfter(large / 2)
			w.moveUntil(link, func() {}, w.AC.Back.IsCut)
			w.AC.Heal()
		},
		"before the departure": func(w *world, link wire.JoinLink) {
			w.moveUntil(link, w.A.Door.Cut, w.A.Door.IsCut)
			w.A.Door.Heal()
			check.Equal(w.t, "departed", w.departed(), false)
			w.Alice.Deliver("still at home", w.Bob.Addr())
		},
		"after the departure": func(w *world, link wire.JoinLink) {
			w.moveUntil(link, w.AC.Cut, w.departed)
			if tatest.Operate(w.A, wire.Check, wire.Nothing{}).Bodies != 1 {
				w.t.Error("the old server has let go too soon")
			}
			w.A.Restart()
			w.AC.Heal()
		},
		"before the device has followed": func(w *world, link wire.JoinLink) {
			w.moveUntil(link, w.C.Door.Cut, func() bool { return w.departed() && !account(w.C, "ally").Arriving })
			w.C.Door.Heal()
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Alice.Deliver("hello", w.Bob.Addr())
			w.Alice.Convene(target.Room, "den", ua.TargetOptions{}, w.Bob)
			unread := sendLarge(w.Bob, "large", w.Alice.Addr())
			link := w.C.AddUser("ally")
			stop := w.stream()
			if interrupt(w, link); name != "nowhere" {
				w.C.Restart()
				w.A.Restart()
			}
			w.Alice.OK(w.Alice.TryMove(w.C, link))
			subjects := stop()

			awaitEmpty(t, w.A)
			w.A.Stop()
			for _, d := range []*uatest.Device{w.Alice, w.Alice.Recovered()} {
				d.AwaitSubjects(ua.Inbox, append(subjects, "large")...)
				d.AwaitSubjects("den", subjects...)
			}
			w.Bob.AwaitSubjects("den", subjects...)
			wantLarge(w.Alice, unread)
			w.Alice.OK(w.Alice.TryMove(w.C, link))
		})
	}
}

// Nothing but the second copy brings what comes after the first, if the old server is switched
// off as soon as the command returns.
func TestWhatComesAtTheLastMomentGoesAlong(t *testing.T) {
	w := newWorld(t)
	phone := w.Alice.Another()
	link := w.C.AddUser("ally")
	reached, resume := make(chan struct{}), make(chan struct{})
	options := w.Alice.Options()
	options.Progress = func(t ua.Transfer) {
		if t.Phase == ua.Copying && t.Ended {
			close(reached)
			<-resume
		}
	}
	w.Alice.Close()
	w.Alice.Agent = check.Must(ua.Open(w.Alice.Dir, options))(t)
	moved := make(chan error)
	go func() { moved <- w.Alice.TryMove(w.C, link) }()
	<-reached
	late := sendLarge(w.Bob, "late", "alice@a.example")
	phone.Convene(target.Room, "new", ua.TargetOptions{})
	phone.Deliver("in a new room", "new")
	close(resume)
	check.OK(t, <-moved)

	w.A.Stop()
	fresh := w.Alice.Recovered()
	fresh.Has("new", "in a new room")
	wantLarge(fresh, late)
}

func TestAMoveThatIsGivenUpLeavesNothing(t *testing.T) {
	w := newWorld(t)
	alice := w.Alice
	unread := sendLarge(w.Bob, "large", alice.Addr())
	link := w.C.AddUser("ally")
	w.moveUntil(link, w.A.Door.Cut, w.A.Door.IsCut)
	w.A.Door.Heal()
	check.Equal(t, "arriving", account(w.C, "ally").Arriving, true)

	// It hears of that only after the account has gone elsewhere.
	w.C.Stop()
	alice.RelocateTo(w.B, "alice")
	w.C.Restart()
	check.Eventually(t, "the name is free", func() bool { return !account(w.C, "ally").Arriving })
	check.Equal(t, "used", account(w.C, "ally").Used < 1024, true)
	awaitEmpty(t, w.A)
	awaitEmpty(t, w.C)
	wantLarge(alice.Recovered(), unread)
	uatest.Join(t, w.C, link)
}

func TestTheOldQueueIsWorkedOnce(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.Alice, w.Bob
	alice.Deliver("hello", bob.Addr())
	invite := bob.NewMailbox("shut", ua.TargetOptions{}, target.Rights{Post: true})
	check.Must(alice.Accept(alice.Ctx, invite, ""))(t)
	bob.OK(bob.CloseTarget("shut"))
	w.Peering.Cut()
	bob.MustSync()
	waiting, hopeless := alice.Start("waiting", bob.Addr()), alice.Start("hopeless", "shut")

	alice.RelocateTo(w.C, "ally")
	alice.OutboxShows(waiting.ID, wire.Queued, wire.Unavailable)
	check.Equal(t, "queued at the new server", len(tatest.Operate(w.C, wire.Queue, nil)), 0)
	check.Is(t, "cancelling", check.Err(alice.Cancel(alice.Ctx, waiting.ID.String())), wire.Exists)
	w.C.Restart()
	w.Peering.Heal()
	tatest.Operate(w.A, wire.Retry, "")
	alice.Delivered(waiting, nil)
	alice.OutboxShows(hopeless.ID, wire.Failed, wire.Closed)
	check.Equal(t, "reports", len(alice.MustList(ua.Inbox)), 1)
	bob.AwaitSubjects(ua.Inbox, "hello", "waiting")
}

func TestThePhraseMovesAnAccountWhoseServerIsGone(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.Alice, w.Bob
	carol := uatest.Join(t, w.C, w.C.AddUser("carol"))
	alice.Convene(target.Room, "den", ua.TargetOptions{}, bob, carol)
	bob.Deliver("before", "den")
	fetched := sendLarge(bob, "large", alice.Addr())
	carol.AwaitSubjects("den", "before")
	alice.MustSync()
	wantLarge(alice, fetched)
	link := w.C.AddUser("ally")
	move := func(phrase keys.Phrase) error {
		moved, err := alice.RelocateAlone(alice.Ctx, link, phrase, func(ua.Outlook) error { return nil })
		if err == nil {
			alice.Agent, alice.Server = moved, w.C
		}
		return err
	}
	check.Is(t, "while the server answers", move(alice.Phrase), wire.Invalid)
	w.A.Stop()
	check.Is(t, "by another's phrase", move(bob.Phrase), wire.Denied)
	check.OK(t, move(alice.Phrase))
	check.OK(t, move(alice.Phrase))

	bob.Deliver("after", "den")
	carol.Deliver("hello", "ally@c.example")
	fresh := alice.Recovered()
	fresh.AwaitSubjects(ua.Inbox, "large", "hello")
	for _, d := range []*uatest.Device{fresh, carol} {
		d.AwaitSubjects("den", "before", "after")
	}
	wantLarge(fresh, fetched)
	check.Equal(t, "by the root key", tatest.Operate(w.C, wire.MovesOf, "ally@c.example").Last().ByRoot, true)
}
