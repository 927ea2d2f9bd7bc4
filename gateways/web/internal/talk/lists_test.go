package talk_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

func TestAGroupListsItsThreadsLatestFirst(t *testing.T) {
	alice, bob := colleagues(t)
	share(t, alice.Agent, target.Group, "dev", ua.TargetOptions{}, bob.Agent)
	c := webtest.Serve(alice).LogIn()
	c.Get(link.Talk("dev")).Says("No posts yet", "New post")
	start := write(alice, "dev", "Release plan", "Friday?")
	tell(bob, "dev", numbered(1, 31)...)
	first := answer(bob, "dev", start, "Too soon.")
	answer(bob, "dev", first, "Monday, then.")

	p := await(t, c, link.Talk("dev"), "Monday, then.").Says("Release plan", "2 answers", "2 unread", "line 031", "line 003").Lacks("line 002")
	top := webtest.Text(p.All(".talk-threads")[0])
	if strings.Index(top, "Release plan") > strings.Index(top, "line 031") || !strings.Contains(p.Body, link.Message(first)) {
		t.Errorf("the thread is not first, or does not open at what is unread: %s", top)
	}
	follow(t, c, p, "Older").Says("line 002", "line 001", "Latest").Lacks("Release plan", "line 003", "Older")
	check.Equal(t, "unread after listing", unread(t, alice.Agent, "dev"), 33)
}

func TestABlogShowsItsNewestArticlesWhole(t *testing.T) {
	alice, bob := colleagues(t)
	share(t, alice.Agent, target.Blog, "news", ua.TargetOptions{}, bob.Agent)
	var last tism.ID
	var titles []string
	for n := range 12 {
		titles = slices.Insert(titles, 0, fmt.Sprintf("Week %d", n))
		last = write(alice, "news", titles[0], strings.Repeat("Much has happened. ", 40)+fmt.Sprintf("The end of %d.", n))
	}
	check.Eventually(t, "he has all", func() bool { return bob.Sync(t.Context()) == nil && unread(t, bob.Agent, "news") == 12 })
	owner, reader := webtest.Serve(alice).LogIn(), webtest.Serve(bob).LogIn()
	const news = "/talk?name=news"

	prefetch := reader.Request(http.MethodGet, news, nil)
	prefetch.Header.Set("Sec-Purpose", "prefetch")
	reader.Send(prefetch).Is(http.StatusOK)
	check.Equal(t, "unread after a prefetch", unread(t, bob.Agent, "news"), 12)
	p := reader.Get(news).Says("The end of 11.", "The end of 9.", "Read on", "you may only read").Lacks("The end of 8.", "New post")
	check.Same(t, "the first page", p.Texts("h2")[:10], titles[:10])
	check.Equal(t, "unread after it", unread(t, bob.Agent, "news"), 9)
	check.Equal(t, "what a reader can take away", len(undos(p)), 0)
	check.Same(t, "the second", follow(t, reader, p, "Older").Lacks("Older").Texts("h2")[:2], titles[10:])

	check.Equal(t, "what the owner can", len(undos(await(t, owner, news, "Week 11").Says("New post"))), 10)
	owner.Post("/talk/take-back", "name", "news", "id", last.String()).Is(http.StatusOK)
	check.Eventually(t, "it goes", func() bool { return reader.Get(news).Texts("h2")[0] == "Week 10" })
}
