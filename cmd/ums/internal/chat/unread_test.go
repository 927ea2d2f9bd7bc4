package chat

import (
	"fmt"
	"slices"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func numbered(count int) (texts []string) {
	for i := range count {
		texts = append(texts, fmt.Sprintf("post %d.", i))
	}
	return texts
}

func TestALongBacklogKeepsThePlace(t *testing.T) {
	w := uatest.NewWorld(t)
	room(w, ua.TargetOptions{})
	const all = ua.MaxPage + 50
	root := w.Bob.MustSay("ops", "post 0.")[0]
	for texts := range slices.Chunk(numbered(all - 1)[1:], ua.MaxLines) {
		w.Bob.MustSay("ops", texts...)
	}
	check.Must(w.Bob.Say(w.Bob.Ctx, "ops", ua.Line{Text: "a late answer", Parent: root.ID}))(t)
	check.Eventually(t, "all have come", func() bool { return unread(w.Alice, "ops") == all })
	s := open(w.Alice, "ops")
	s.shows(`── unread ─*\n.*\n.* post 0\.`)
	s.press("esc")
	s.shows("a late answer", `↑ 10[12]\d unread`) // All but two screenfuls.
	s.press("alt+a")
	s.shows(`── unread ─*\n.*\n.* post 1\d\.`)

	s.press("up", "home")
	s.shows(`▌.* post 0\.`)
	s.press("t")
	s.shows("thread in ops", "a late answer")
	s.enter("/read")
	s.until("all is read", func() bool { return s.m.busy == 0 && unread(w.Alice, "ops") == 0 })
}

func TestWhatComesAtOnceDoesNotRushPast(t *testing.T) {
	w := uatest.NewWorld(t)
	room(w, ua.TargetOptions{})
	w.Alice.MustSay("ops", "before")
	s := open(w.Alice, "ops")
	s.shows("before")
	s.until("nothing is being loaded", s.m.page().(*conversation).loader.idle)
	w.Bob.MustSay("ops", numbered(150)...) // It is more than a window.
	history(w.Alice, "ops", 151)
	s.shows(`── unread ─*\n.*\n.* post 0\.`, "more below", `▸ops +13\d `)
}

func TestALateComerAboveTheScreenStaysUnread(t *testing.T) {
	w := uatest.NewWorld(t)
	room(w, ua.TargetOptions{})
	w.Peering.Cut()
	w.Bob.MustSay("ops", "held up")
	w.Alice.MustSay("ops", numbered(40)...)
	s := open(w.Alice, "ops")
	s.shows(`post 39\.`)
	w.Peering.Heal()
	s.shows("↑ 1 unread")
	s.press("alt+a")
	s.shows(`── unread ─*\n.*\n.* held up`)
}
