package mail_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestPagesHaveEachThreadOnce(t *testing.T) {
	const messages = 340
	alice := alone(t)
	fill(t, alice.Agent, ua.Inbox, messages)
	want := []string{"revived"}
	alice.MustAppend(ua.Inbox, "From: c@c.example\r\nIn-Reply-To: <0@old.example>\r\nSubject: revived\r\n\r\nText\r\n")
	for i := messages - 1; i > 0; i-- {
		if i%4 == 0 || i%4 == 3 {
			want = append(want, fmt.Sprintf("Letter %d.", i))
		}
	}
	pages := slices.Collect(slices.Chunk(want, 50))
	c := webtest.Serve(alice).LogIn()
	var p webtest.Page
	for _, path := range []string{link.Home, link.Folder(ua.Inbox)} {
		for _, subjects := range pages {
			p = c.Get(path)
			lists(t, p, subjects...)
			path = linked(p, "Older")
		}
		check.Equal(t, "what follows the last page", path, "")
	}
	for i := len(pages) - 2; i >= 0; i-- {
		p = c.Get(linked(p, "Newer"))
		lists(t, p, pages[i]...)
		lists(t, c.Get(linked(p, "Older")), pages[i+1]...)
	}
	check.Equal(t, "what precedes the first page", linked(p, "Newer"), "")
	c.Get("/?before=1.x").Is(http.StatusNotFound)
	c.Post("/folder/read", "name", "inbox").Lacks(" unread<")

	hits := c.Get(link.With(link.Search, "q", "letter")).Says("only the latest 200")
	check.Equal(t, "the first hit", hits.Texts(".mail-subject")[0], fmt.Sprintf("Letter %d.", messages-1))
	c.Get(link.With(link.Search, "q", "zebra")).Says("Nothing found")
}

func TestFiling(t *testing.T) {
	alice := alone(t)
	file(alice, ua.Inbox, "kept", "")
	file(alice, ua.Inbox, "first", "")
	last := file(alice, ua.Inbox, "last", "first")
	c := webtest.Serve(alice).LogIn()
	c.Post("/messages/archive", "in", "inbox").Is(http.StatusUnprocessableEntity).Says("Tick at least one")
	act(c, "star", ua.Inbox).Says("Starred")
	act(c, "read", ua.Inbox).Says("1 unread")

	c.Post("/folders/make", "name", "Old <b>").Says("Old <b>")
	c.Post("/folders/make", "name", "inbox").Lacks("The folder is made")
	act(c, "move", ua.Inbox, "to", "Old <b>").Says("2 messages moved")
	c.Post("/folders/rename", "name", "Old <b>", "to", "Work").Says("Work 2 messages")
	c.Post("/folders/delete", "name", "inbox").Is(http.StatusForbidden)
	c.Post("/folder/empty", "name", "Work").Is(http.StatusUnprocessableEntity)

	// Deleting one copy, even for good, leaves another.
	check.Must(alice.CopyTo(alice.Ctx, alice.MustFolder("Work").ID, alice.Numbers("Work"), alice.MustFolder(ua.Archive).ID))(t)
	act(c, "delete", ua.Archive)
	lists(t, c.Get(link.Folder(ua.Trash)), "last")
	act(c, "destroy", ua.Trash).Says("2 messages deleted for good", "Nothing here")
	alice.Has("Work", "first", "last")

	c.Post("/folders/delete", "name", "Work").Lacks("Work")
	alice.Has(ua.Trash, "first", "last")
	next := alice.MustFolder(ua.Trash).Next
	c.Post("/folder/empty", "name", "trash", "next", fmt.Sprint(next-1)).Is(http.StatusConflict)
	c.Post("/folder/empty", "name", "trash", "next", fmt.Sprint(next)).Says("Nothing here")
	c.Get(link.Message(last)).Is(http.StatusNotFound)
	alice.Has(ua.Inbox, "kept")

	unsent := file(alice, ua.Drafts, "unsent", "")
	check.Equal(t, "where a draft leads", firstRow(c.Get(link.Folder(ua.Drafts))), link.Draft(unsent))
}

func TestEverythingIsOneList(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	c := webtest.Serve(alice).LogIn()
	c.Get(link.Home).Says("All quiet")
	check.Must(alice.NewTarget(target.Room, "garden", ua.TargetOptions{}))(t)
	say(bob, alice.Addr(), "one", "second line")
	awaitFolder(alice, ua.Inbox, 2)
	bob.Deliver("Seeds", alice.Addr())
	awaitFolder(alice, ua.Inbox, 3)
	say(alice, "garden", "dig here")
	check.Eventually(t, "the post is back", func() bool { return len(check.Must(alice.History(alice.Ctx, "garden", ua.Span{}))(t)) == 1 })

	p := c.Get(link.Home)
	check.Same(t, "the previews", p.Texts(".mail-preview"), []string{"dig here", "About Seeds", "second line"})
	p.Lacks("checkbox")
	check.Equal(t, "the chat's count", slices.Contains(p.Texts(".unread-count"), "2 unread"), true)
	say(alice, bob.Addr(), "three")
	p = c.Get(link.Home)
	check.Same(t, "the previews", p.Texts(".mail-preview"), []string{"You: three", "dig here", "About Seeds"})
	check.Equal(t, "where the chat leads", firstRow(p), link.Talk(bob.Addr()))
	check.Equal(t, "the rows of the inbox", len(c.Get(link.Folder(ua.Inbox)).All(".mail-row")), 2)

	// The chat falls back to its last line, past the letter, and goes with the first.
	act(c, "delete", ua.Sent)
	check.Same(t, "the previews", c.Get(link.Home).Texts(".mail-preview"), []string{"dig here", "About Seeds", "second line"})
	lines := alice.MustList(ua.Inbox)[:2]
	check.Equal(t, "where a hit leads", firstRow(c.Get(link.With(link.Search, "q", "second line"))), link.TalkAt(bob.Addr(), lines[1].ID))
	alice.OK(alice.Remove(lines[0].ID, lines[1].ID))
	check.Same(t, "the previews", c.Get(link.Home).Texts(".mail-preview"), []string{"dig here", "About Seeds"})
}

func TestRequestsAreAcceptedOrBlocked(t *testing.T) {
	w := uatest.NewStrangers(t)
	mallory := uatest.Join(t, w.B, w.B.AddUser("mallory"))
	c := webtest.Serve(w.Alice).LogIn()
	w.Bob.Deliver("Hello", w.Alice.Addr())
	mallory.Deliver("Prize", w.Alice.Addr())
	awaitFolder(w.Alice, ua.Requests, 2)
	c.Get(link.Home).Says("2 messages from people").Lacks("Prize")
	c.Get(link.Folder(ua.Requests)).Says("Accept bob@b.example", "Accept mallory@b.example").Lacks("/messages/archive")
	lists(t, c.Post("/requests/accept", "sender", w.Bob.Addr()), "Prize")
	c.Post("/requests/block", "sender", mallory.Addr()).Says("Nobody is waiting")
	w.Alice.Has(ua.Inbox, "Hello")
	w.Alice.Has(ua.Refused, "Prize")
}

func TestAHeaderCannotPassForTheUser(t *testing.T) {
	alice := uatest.NewWorld(t).Alice
	alice.MustAppend(ua.Inbox, "From: You\r\nSubject: Pay now\r\n\r\nAt once.\r\n")
	webtest.Serve(alice).LogIn().Get("/").Says("“You”")
}

func TestARequestIsAcceptedThoughItsSendersServerIsAway(t *testing.T) {
	w := uatest.NewStrangers(t)
	c := webtest.Serve(w.Alice).LogIn()
	w.Bob.Deliver("Hello", w.Alice.Addr())
	awaitFolder(w.Alice, ua.Requests, 1)
	w.B.Stop()
	w.A.Restart() // It forgets the card.
	c.Post("/requests/accept", "sender", w.Bob.Addr()).Says("is accepted")
	check.Equal(t, "the inbox", len(w.Alice.MustList(ua.Inbox)), 1)
}
