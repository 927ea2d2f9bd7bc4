package chat

import (
	"context"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
	"example.org/ums/ua/uatest"
)

func TestACommandInAThreadIsAboutItsRoom(t *testing.T) {
	w := uatest.NewWorld(t)
	room(w, ua.TargetOptions{})
	check.Must(w.Alice.NewTarget(target.Room, "secret", ua.TargetOptions{}))(t)
	w.Alice.MustSay("ops", "needle")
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

func TestAMailThatAnswersInARoomGoesThere(t *testing.T) {
	w := uatest.NewWorld(t)
	room(w, ua.TargetOptions{})
	w.Bob.Delivered(w.Bob.Send(w.Bob.Ctx, ua.Draft{To: []string{w.Alice.Addr()}, Subject: "Plans", Text: strings.NewReader("private at first")}))
	mail := history(w.Alice, w.Bob.Addr(), 1)[0]
	w.Alice.Delivered(w.Alice.Forward(w.Alice.Ctx, mail.ID, ua.Draft{To: []string{"ops"}}))
	s := open(w.Alice, "ops")
	s.shows("bob@b.example via alice@a.example", "private at first")
	s.press("up", "r")
	s.enter("/mail")
	s.shows("To +ops", "Re: Plans")
	s.write(" agreed")
	s.press("ctrl+s")
	s.loses("To +ops")
	check.Equal(t, "what the post in the room answers", history(w.Bob, "ops", 2)[1].Parent, mail.ID)
}
