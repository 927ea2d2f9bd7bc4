package talk_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func numbered(count int) (texts []string) {
	for i := range count {
		texts = append(texts, fmt.Sprint(i))
	}
	return texts
}

func textsOf(posts []ua.Post) (texts []string) {
	for _, p := range posts {
		texts = append(texts, p.Text)
	}
	return texts
}

func history(d *uatest.Device, in string, span ua.Span) []ua.Post {
	d.T.Helper()
	return check.Must(d.History(d.Ctx, in, span))(d.T)
}

// awaitPosts syncs until a conversation has so many posts.
func awaitPosts(d *uatest.Device, in string, count int) (posts []ua.Post) {
	d.T.Helper()
	check.Eventually(d.T, fmt.Sprint(in, " has ", count, " posts"), func() bool {
		d.MustSync()
		posts = history(d, in, ua.Span{Limit: ua.MaxPage})
		return len(posts) == count
	})
	return posts
}

func conversation(d *uatest.Device, name string) ua.Conversation {
	d.T.Helper()
	for _, c := range check.Must(d.Conversations())(d.T) {
		if c.Name == name {
			return c
		}
	}
	return ua.Conversation{}
}

// ear is a listener whose device syncs while it waits.
type ear struct {
	*ua.Listener
	d       *uatest.Device
	waiting []ua.Event
}

func listen(d *uatest.Device) *ear { return earOf(d, check.Must(d.Listen(d.Ctx, ""))(d.T)) }

func resume(d *uatest.Device, label string) *ear {
	return earOf(d, check.Must(d.Resume(d.Ctx, label))(d.T))
}

func earOf(d *uatest.Device, l *ua.Listener) *ear {
	d.T.Cleanup(func() { check.OK(d.T, l.Close()) })
	return &ear{Listener: l, d: d}
}

func (e *ear) next() ua.Event {
	e.d.T.Helper()
	check.Eventually(e.d.T, "an event comes", func() bool {
		if len(e.waiting) == 0 {
			_ = e.d.Sync(e.d.Ctx) // Some tests stop a server.
			ctx, cancel := context.WithTimeout(e.d.Ctx, 50*time.Millisecond)
			defer cancel()
			e.waiting, _ = e.Next(ctx)
		}
		return len(e.waiting) > 0
	})
	first := e.waiting[0]
	e.waiting = e.waiting[1:]
	return first
}

// hears wants these to be the next events, and returns the last.
func (e *ear) hears(want ...string) (last ua.Event) {
	e.d.T.Helper()
	for _, each := range want {
		last = e.next()
		got := fmt.Sprint(last.Kind, " ", last.In, " ", last.Who, " ", last.Text)
		if last.Kind == ua.Posted {
			got += fmt.Sprint(last.Post.From.Name(), ": ", last.Post.Text)
		}
		if got = strings.Join(strings.Fields(got), " "); !strings.HasPrefix(got, each) {
			e.d.T.Fatalf("heard %q, want %q", got, each)
		}
	}
	return last
}

func newWorld(t *testing.T) (alice, bob *uatest.Device) {
	w := uatest.NewWorld(t)
	return w.Alice, w.Bob
}
