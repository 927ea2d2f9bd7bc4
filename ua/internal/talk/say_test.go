package talk_test

import (
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// hearsLines wants the next posts to be these, whatever else happens between them.
func (e *ear) hearsLines(want ...string) {
	e.d.T.Helper()
	var got []string
	for len(got) < len(want) {
		if each := e.next(); each.Kind == ua.Posted {
			got = append(got, each.Post.Text)
		}
	}
	check.Same(e.d.T, "the lines heard", got, want)
}

func TestABadLineStopsAllOfThem(t *testing.T) {
	alice, bob := newWorld(t)
	for text, want := range map[string]error{"": wire.Invalid, "caf\xe9": wire.Invalid, strings.Repeat("a", ua.MaxText+1): wire.TooLarge} {
		check.Is(t, "a bad line", check.Err(alice.Say(alice.Ctx, bob.Addr(), ua.Line{Text: "fine"}, ua.Line{Text: text})), want)
	}
	check.Is(t, "too many", check.Err(alice.Say(alice.Ctx, bob.Addr(), make([]ua.Line, ua.MaxLines+1)...)), wire.TooLarge)
	check.Is(t, "nobody", check.Err(alice.Say(alice.Ctx, "nobody@b.example", ua.Line{Text: "hello"})), wire.NotFound)
	check.Is(t, "two people", check.Err(alice.Say(alice.Ctx, bob.Addr()+", "+alice.Addr(), ua.Line{Text: "hello"})), wire.Invalid)
	check.Equal(t, "conversations", len(check.Must(alice.Conversations())(t)), 0)
}

func TestLinesSaidOfflineAreNotOvertaken(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob, l := w.Alice, w.Bob, listen(w.Bob)
	w.A.Stop()
	// She has never written to him, so these wait even for their entries.
	check.Equal(t, "offline", alice.MustSay(bob.Addr(), "0", "1")[1].Status, wire.Local)
	check.Equal(t, "in her history", history(alice, bob.Addr(), ua.Span{})[0].Status, wire.Local)
	w.A.Restart()
	alice.Reopen()
	alice.MustSay(bob.Addr(), "2")
	l.hearsLines(numbered(3)...)
	check.Same(t, "his history", textsOf(history(bob, alice.Addr(), ua.Span{})), numbered(3))
}

func TestLinesKeepTheirOrderThroughAnOutageOfTheirHome(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Bob.Host(target.Room, "ops", ua.TargetOptions{}, w.Alice)
	l, texts := listen(w.Bob), numbered(40)
	w.B.Stop()
	for i, text := range texts {
		if i == len(texts)/2 {
			w.B.Restart()
		}
		w.Alice.MustSay("ops", text)
	}
	l.hearsLines(texts...)
}

func TestALineThatMissesARotationKeepsItsPlace(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	bob.Host(target.Room, "ops", ua.TargetOptions{}, alice)
	alice.MustSay("ops", "0")
	awaitPosts(bob, "ops", 1)
	other := alice.Another()
	w.A.Stop()
	alice.MustSay("ops", "1")
	w.A.Restart()
	check.Must(bob.Rotate(bob.Ctx, "ops"))(t)
	other.Reopen()
	other.MustSay("ops", "2")
	check.Eventually(t, "the later line comes", func() bool {
		other.MustSync()
		bob.MustSync()
		return len(history(bob, "ops", ua.Span{})) == 2
	})
	alice.Reopen()
	awaitPosts(alice, "ops", 3)
	check.Same(t, "history", textsOf(awaitPosts(bob, "ops", 3)), numbered(3))
}

func TestALaterFailureIsHeard(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	check.Must(bob.NewTarget(target.Room, "ops", ua.TargetOptions{MaxSize: 4 << 10}))(t)
	check.Must(alice.Accept(alice.Ctx, check.Must(bob.Invite(bob.Ctx, "ops", target.Rights{}))(t), ""))(t)
	l := listen(alice)
	w.B.Stop()
	said := alice.MustSay("ops", strings.Repeat("a", 8<<10))[0]
	check.Equal(t, "at first", said.Status, wire.Queued)
	w.B.Restart()
	e := l.next()
	for e.Kind != ua.Settled {
		e = l.next()
	}
	check.Equal(t, "which", e.In == "ops" && e.Post.ID == said.ID && e.Post.Status == wire.Failed, true)
	check.Is(t, "why", e.Post.Reason, wire.TooLarge)
	check.Equal(t, "history", len(history(alice, "ops", ua.Span{})), 0)
	check.Eventually(t, "the report comes", func() bool { alice.MustSync(); return alice.MustFolder(ua.Inbox).Messages == 1 })
	check.Equal(t, "conversations, which the report is in none of", len(check.Must(alice.Conversations())(t)), 1)
}

func TestAnAwayTextIsShownAtOnce(t *testing.T) {
	alice, bob := newWorld(t)
	alice.Host(target.Room, "ops", ua.TargetOptions{}, bob)
	bob.KeepRunning()
	for _, away := range []string{"", strings.Repeat("z", target.MaxAway), ""} {
		bob.OK(bob.SetAway(away))
		check.Eventually(t, "alice sees it", func() bool {
			present := check.Must(alice.Present(alice.Ctx, "ops"))(t)
			return len(present) == 1 && present[0] == ua.Attendee{Address: bob.Address(), Trust: ua.Verified, Away: away}
		})
	}
	check.Is(t, "two lines", bob.SetAway("out\r\nQUIT"), wire.Invalid)
}
