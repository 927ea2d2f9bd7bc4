package chat

import (
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestTwoPeopleMeetInARoom(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := open(w.Alice), open(w.Bob)
	alice.enter("nops")
	alice.shows("Made ops")
	alice.enter("/topic All about 運用")
	alice.shows("ops · All about 運用")
	alice.enter("/topic")
	alice.shows("\nAll about 運用")
	alice.enter("/invite bob@b.example")
	alice.shows("Invited bob")
	alice.enter("Who has the key?")
	alice.shows(`key\? ✓ delivered`)

	bob.shows(`inbox +1 `, `Invitation to ops`)
	bob.press("tab", "J")
	bob.shows("▸ops", `│alice@a.example\n.* Who has the key`)
	bob.press("up", "r")
	bob.shows("answering alice@a.example: Who has")
	bob.enter("I do.")
	alice.shows(`│bob@b.example\n.*┌ alice@a.example: Who has the key\?\n.* I do\.`)

	alice.enter("Something else")
	alice.shows("else ✓")
	alice.press("up", "up", "p")
	alice.shows(`▌.* Who has`)
	alice.press("t")
	alice.shows("thread in ops", "I do")
	check.Equal(t, "the thread has a stray post", alice.has("Something else"), false)
	alice.enter("Thanks")
	alice.shows("Thanks ✓")
	posts := history(w.Bob, "ops", 4)
	check.Equal(t, "what the reply answers", posts[1].Parent, posts[0].ID)
	check.Equal(t, "what the post in the thread answers", posts[3].Parent, posts[1].ID)

	alice.press("up", "X", "y")
	alice.loses("Thanks")
	history(w.Bob, "ops", 3)
}

func TestTheHeadOfARoomSaysWhoReadsAndWhoIsThere(t *testing.T) {
	w := uatest.NewWorld(t)
	room(w, ua.TargetOptions{Audience: target.Colleagues})
	w.Bob.KeepRunning()
	s := open(w.Alice, "OPS")
	s.shows("open to the organisation", "2 online alice@a.example, bob@b.example")
	s.enter("/who")
	s.shows("● bob@b.example .*online")
	s.enter("/to bob@b.example")
	s.shows("● online bob@b.example")
}

func TestReadingMarksAsReadOnEveryDevice(t *testing.T) {
	w := uatest.NewWorld(t)
	room(w, ua.TargetOptions{})
	phone := w.Alice.Another()
	var texts []string
	for i := range 60 {
		texts = append(texts, fmt.Sprintf("post %d.", i))
	}
	s := open(w.Alice)
	w.Bob.MustSay("ops", texts...)
	s.shows(`ops +60 `)
	s.enter("/to ops")
	s.shows(`── unread ─*\n.*bob@b.example\n.* post 0\.`, "more below")
	s.until("what is shown is read", func() bool { return unread(phone, "ops") < 60 })
	if left := unread(phone, "ops"); left < 60-24 {
		t.Errorf("only %d are unread, and most were never shown", left)
	}
	s.press("esc")
	s.shows(`post 59\.`, `↑ \d+ unread`)
	s.enter("/read")
	s.loses(`↑ \d+ unread`)
	s.until("all is read", func() bool { return unread(phone, "ops") == 0 })

	s.give(tea.BlurMsg{})
	w.Bob.MustSay("ops", "while away")
	s.shows(`── unread ─*\n.*\n.* while away`, `▸ops +1 `)
	s.give(tea.FocusMsg{})
	s.loses(`▸ops +1 `)
}

func TestScrollingHoldsAFewScreensAndSkipsNothing(t *testing.T) {
	w := uatest.NewWorld(t)
	room(w, ua.TargetOptions{})
	const all = 200
	var texts []string
	for i := range all {
		texts = append(texts, fmt.Sprintf("post %d.", i))
	}
	w.Alice.MustSay("ops", texts...)
	history(w.Alice, "ops", all)
	s := open(w.Alice, "ops")
	s.shows(`post 199\.`, "│alice@a.example\n")
	c := s.m.page().(*conversation)
	for i := all - 1; i >= 0; i-- {
		s.until("there is enough to scroll to", func() bool { return !c.view.Short() })
		if s.press("up"); !s.has(fmt.Sprintf(`▌.* post %d\.`, i)) || len(c.view.Posts()) > 2*c.view.Reach() {
			t.Fatalf("with %d posts in memory, post %d is not the chosen one:\n%s", len(c.view.Posts()), i, s.text)
		}
	}
	w.Bob.MustSay("ops", "news")
	s.shows(`▸ops +1 `, `▌.* post 0\.`)
	s.press("end")
	s.shows(`▌.* news`)
	s.press("home")
	s.shows(`▌.* post 0\.`)

	s.press("ctrl+f")
	s.enter(`"post 150."`)
	s.shows(`ops post 150\.`)
	s.press("enter")
	s.shows(`post 149\..*\n.*▌.* post 150\..*\n.* post 151\.`)
}

func TestPostsWaitWhileOfflineAndSayHowFarTheyAre(t *testing.T) {
	w := uatest.NewWorld(t)
	room(w, ua.TargetOptions{})
	w.Alice.MustSay("ops", "from before")
	history(w.Bob, "ops", 1)
	w.Peering.Cut()
	w.B.Stop()
	s := open(w.Bob, "ops")
	s.shows("OFFLINE", "from before")
	s.enter("one")
	s.enter("two")
	s.shows(`one · in the outbox\n.* two · in the outbox`)
	w.B.Restart()
	s.loses("OFFLINE")
	s.shows("two · queued")
	w.Peering.Heal()
	s.shows("two ✓ delivered")
	posts := history(w.Alice, "ops", 3)
	check.Same(t, "the posts", []string{posts[1].Text, posts[2].Text}, []string{"one", "two"})
	check.Equal(t, "copies on the screen", strings.Count(s.text, " two "), 1)
}

func TestALateFailureSaysWhy(t *testing.T) {
	w := uatest.NewWorld(t)
	room(w, ua.TargetOptions{})
	w.Peering.Cut()
	s := open(w.Bob, "ops")
	s.enter("too late")
	s.shows("too late · queued")
	check.OK(t, w.Alice.CloseTarget("ops"))
	w.Alice.MustSync()
	w.Peering.Heal()
	s.shows("too late ✗ failed", "! not delivered to ops: .*closed")
	s.press("up", "X", "y")
	s.loses("too late")
}

func TestAFailedSendKeepsTheText(t *testing.T) {
	w := uatest.NewWorld(t)
	s := open(w.Alice, "nobody@a.example")
	s.enter("precious words")
	s.shows("not sent to nobody@a.example", "> precious words")
	s.press("ctrl+c")
	s.shows("is not sent. Quit and lose it")
	s.press("n", "ctrl+u")
	s.enter("/usr/bin is a path")
	s.shows("there is no command /usr/bin", "> /usr/bin is a path")
	s.press("ctrl+c", "y")
	s.until("it has ended", func() bool { return s.ended })
}

func TestPastedLinesGoAsOnePostAndOnlyWhenAsked(t *testing.T) {
	w := uatest.NewWorld(t)
	room(w, ua.TargetOptions{})
	s := open(w.Alice, "ops")
	s.give(tea.PasteMsg{Content: "/quit\r\n\tmarked\n"})
	s.shows("> /quit\n.* marked")
	s.press("enter")
	for _, name := range []string{"a", "enter", "tab", "b", "enter", "enter", "c", "enter"} { // No time passes.
		s.give(key(name))
	}
	s.until("the paste has ended", func() bool { return !s.m.keys.pasting })
	s.shows("marked ✓", "> a\n")
	s.press("enter")
	s.shows(" c ✓")
	posts := history(w.Bob, "ops", 2)
	check.Same(t, "the posts", []string{posts[0].Text, posts[1].Text}, []string{"/quit\n\tmarked", "a\n\tb\n\nc"})
}

func TestALiveTargetIsHeard(t *testing.T) {
	w := uatest.NewWorld(t)
	check.Must(w.Alice.NewTarget(target.Live, "call", ua.TargetOptions{}))(t)
	invite := check.Must(w.Alice.Invite(w.Alice.Ctx, "call", target.Rights{}))(t)
	check.Must(w.Bob.Accept(w.Bob.Ctx, invite, ""))(t)
	s := open(w.Alice, "call")
	s.shows("nothing is stored", "1 online")
	s.enter("Hello?")
	s.shows(`Hello\? ✓`)
	s.until("Bob is heard", func() bool { return s.has("Here") || w.Bob.MustSay("call", "Here") == nil })
	check.Equal(t, "copies of the user's own post", strings.Count(s.text, "Hello?"), 1)
}
