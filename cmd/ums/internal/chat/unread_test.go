package chat

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"example.org/ums/cmd/ums/internal/chat/desk"
	"example.org/ums/internal/check"
	"example.org/ums/target"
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
	for texts := range slices.Chunk(numbered(all), ua.MaxLines) {
		say(w.Bob, "ops", texts...)
	}
	check.Eventually(t, "all have come", func() bool { return unread(w.Alice, "ops") == all })
	s := open(w.Alice, "ops")
	s.shows(`── unread ─*\n.*\n.* post 0\.`)
	s.press("esc")
	s.shows(`post 1049\.`, `↑ 10[12]\d unread`) // All but two screenfuls.
	s.press("alt+a")
	s.shows(`── unread ─*\n.*\n.* post 1\d\.`)
}

func TestWhatComesAtOnceDoesNotRushPast(t *testing.T) {
	w := uatest.NewWorld(t)
	room(w, ua.TargetOptions{})
	say(w.Alice, "ops", "before")
	s := open(w.Alice, "ops")
	s.shows("before")
	s.until("nothing is being loaded", s.m.page().(*conversation).loader.idle)
	say(w.Bob, "ops", numbered(150)...) // It is more than a window.
	history(w.Alice, "ops", 151)
	s.shows(`── unread ─*\n.*\n.* post 0\.`, "more below", `▸ops +13\d `)
}

func TestALateComerAboveTheScreenStaysUnread(t *testing.T) {
	w := uatest.NewWorld(t)
	room(w, ua.TargetOptions{})
	w.Peering.Cut()
	say(w.Bob, "ops", "held up")
	say(w.Alice, "ops", numbered(40)...)
	s := open(w.Alice, "ops")
	s.shows(`post 39\.`)
	w.Peering.Heal()
	s.shows("↑ 1 unread")
	s.press("alt+a")
	s.shows(`── unread ─*\n.*\n.* held up`)
}

func TestACommandInAThreadIsAboutItsRoom(t *testing.T) {
	w := uatest.NewWorld(t)
	room(w, ua.TargetOptions{})
	check.Must(w.Alice.NewTarget(target.Room, "secret", ua.TargetOptions{}))(t)
	say(w.Alice, "ops", "needle")
	history(w.Alice, "ops", 1)
	s := open(w.Alice, "secret")
	s.enter("/search needle")
	s.shows(">.* ops needle")
	s.press("t")
	s.shows("thread in ops")
	s.enter("/invite bob@b.example")
	s.shows("Invited bob")
	s.enter("/to sent")
	s.shows("Invitation to ops")
}

func TestClosingAPageEndsItsWork(t *testing.T) {
	w := uatest.NewWorld(t)
	s := open(w.Alice, "inbox")
	for _, leave := range []string{"esc", "ctrl+n"} {
		ended := make(chan struct{})
		s.until("the list is there", func() bool { return s.m.list.listings != nil })
		s.m.search("anything")
		s.m.page().(*table).source = func(ctx context.Context, _ desk.Anchor, _ int) (desk.Window, error) {
			<-ctx.Done()
			close(ended)
			return desk.Window{}, ctx.Err()
		}
		s.shows("Searching")
		s.press(leave)
		s.until("the search has ended", func() bool {
			select {
			case <-ended:
				return true
			default:
				return false
			}
		})
		check.Equal(t, "it is reported as a failure", s.has("canceled"), false)
	}
}
