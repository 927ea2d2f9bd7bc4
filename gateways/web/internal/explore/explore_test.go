package explore_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.org/ums/gateways/web/browsertest"
	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/target"
	"example.org/ums/tism/filter"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

const alone = "in no network of servers"

// colleagues returns two users of a server that is in no tree.
func colleagues(t *testing.T) (alice, carol *uatest.Device) {
	t.Parallel()
	server := tatest.Start(t, "a.example")
	alice, carol = uatest.Join(t, server, server.AddUser("alice")), uatest.Join(t, server, server.AddUser("carol"))
	alice.Ctx, carol.Ctx = t.Context(), t.Context() // On a busy machine, a browser outlasts a device's usual time.
	return alice, carol
}

func publish(d *uatest.Device, kind target.Kind, name string, audience target.Audience, topic string) {
	check.Must(d.NewTarget(kind, name, ua.TargetOptions{Audience: audience, Topic: topic}))(d.T)
	d.MustSync()
	if audience == target.Anyone {
		check.Eventually(d.T, name+" is listed", func() bool { return d.AwaitListing(d.Ctx, name) == nil })
	}
}

// offer answers from a source until the test ends.
func offer(d *uatest.Device, source ua.Source) {
	ctx, stop := context.WithCancel(d.Ctx)
	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() { ended <- d.Offer(ctx, source, ua.OfferOptions{Ready: func() { close(ready) }}) }()
	select {
	case <-ready:
		d.T.Cleanup(func() { stop(); check.Is(d.T, "the offer's end", <-ended, context.Canceled) })
	case err := <-ended:
		stop()
		d.T.Fatal(err)
	}
}

func books(t *testing.T, titles ...string) *ua.Stock {
	stock := new(ua.Stock)
	for i, title := range titles {
		check.OK(t, stock.Add(filter.Attrs{"author": filter.String("John Steinbeck"), "title": filter.String(title), "price": filter.Int(int64(120 + 85*i))}))
	}
	return stock
}

func TestFindingAndJoiningAcrossATree(t *testing.T) {
	t.Parallel()
	tree := tatest.Grow(t, []keys.Domain{"a.example", "b.example"}).AwaitRing()
	alice, bob := uatest.Join(t, tree[0], tree[0].AddUser("alice")), uatest.Join(t, tree[1], tree[1].AddUser("bob"))
	publish(bob, target.Group, "birds", target.Anyone, "Herons <b>and</b> wrens")
	publish(bob, target.Room, "bird-secrets", target.Colleagues, "")
	publish(alice, target.Room, "birds", target.Invitees, "")
	c := webtest.Serve(alice).LogIn()

	var found webtest.Page
	check.Eventually(t, "it is found", func() bool { found = c.Get("/find?q=heron"); return strings.Contains(found.Text(), "b.example") })
	found.Says("birds", "group at b.example", "Herons <b>and</b> wrens").Lacks("<b>", "bird-secrets", alone, "Joined")
	c.Get("/find?q=zebra").Lacks("Herons")

	check.Equal(t, "where joining leads, as her own room has the name", c.Post("/find/join", "address", "birds@b.example").Path, link.Talk("birds (b.example)"))
	check.Equal(t, "its home", check.Must(alice.Target(alice.Ctx, "birds (b.example)"))(t).Home, "b.example")
	c.Get("/find?q=heron").Says("Joined")
	c.Post("/find/join", "address", "bird-secrets@b.example").Is(http.StatusNotFound)
}

func TestAServerInNoTreeSaysSoAndShowsItsOwn(t *testing.T) {
	alice, carol := colleagues(t)
	publish(carol, target.Room, "kitchen", target.Colleagues, "")
	publish(carol, target.Blog, "notes", target.Anyone, "What we ship")
	c := webtest.Serve(alice).LogIn()
	for _, path := range []string{link.Find, link.Ask, link.Watches} {
		c.Get(path).Is(http.StatusOK).Says(alone)
	}
	c.Get(link.Find).Says("kitchen", "notes")
	c.Get("/find?q=KIT").Says("kitchen", "Nothing public").Lacks("notes")
	check.Equal(t, "times that a colleague's public one is listed", len(c.Get("/find?q=notes").All(".found")), 1)
	c.Get("/find?q=" + strings.Repeat("x", 600)).Says("512")
	check.Equal(t, "where joining leads", c.Post("/find/join", "address", "kitchen").Path, link.Talk("kitchen"))

	alice.Server.Stop()
	c.Get(link.Watches).Is(http.StatusOK).Says("out of reach", "Your watches").Lacks(alone)
}

func TestAWatchAlertsUntilItIsRemoved(t *testing.T) {
	alice, carol := colleagues(t)
	c := webtest.Serve(alice).LogIn()
	c.Get(link.Watches).Says("none yet")
	c.Post(link.Watches, "name", "bad", "search", "subject = two words").Is(http.StatusUnprocessableEntity).Says("text needs quotes")
	c.Post(link.Watches, "name", "bad", "search", "x", "where", "elsewhere").Is(http.StatusUnprocessableEntity)
	c.Post(link.Watches, "name", "outages", "search", "outage database", "where", "private").Says("outages", `"outage" "database" in what you receive`)
	c.Post(link.Watches, "name", "filed", "where", "in:sent").Says("Everything in sent")
	c.Post(link.Watches, "name", "Outages", "search", "x").Says("already")
	carol.Deliver("Database outage", alice.Addr())
	alice.AwaitMessages(ua.Alerts, 1)

	c.Post("/watches/remove", "name", "outages").Says("removed").Lacks("outages")
	check.Equal(t, "watches left", len(check.Must(alice.Watches())(t)), 1)
	c.Post("/watches/remove", "name", "outages").Is(http.StatusNotFound)
}

func TestThePagesInABrowser(t *testing.T) {
	alice, carol := colleagues(t)
	long := strings.Repeat("Donaudampfschiff", 3)
	publish(carol, target.Group, "garden-birds", target.Anyone, "Herons, wrens and what to feed them")
	publish(carol, target.Blog, "bird-notes", target.Anyone, "<b>ציפורים</b> בגינה "+long)
	publish(carol, target.Room, "birdwatch-"+long, target.Colleagues, "")
	titles := []string{"Grapes of Wrath", "<img src=x> " + long, "عناقيد الغضب"}
	offer(carol, books(t, titles...))

	tab := browsertest.Open(t, webtest.Serve(alice).Link())
	tab.Go(link.Find)
	tab.Type("main [name=q]", "bird\r")
	tab.Sees("#public", "garden-birds")
	tab.Inspect("find")

	tab.Click(".tabs a", "Ask")
	tab.Type("[name=about]", `topic in ("bees", "honey")`+"\r")
	tab.Sees("#topics li", "bees")
	tab.Inspect("ask")
	tab.Type("[name=filter]", "author = John Steinbeck\r")
	tab.Sees(".refusal", "text needs quotes")
	check.Equal(t, "what was typed", tab.Value("[name=filter]"), "author = John Steinbeck")
	browsertest.Eval[string](tab, `((f) => (f.seconds.value = 50, f.answers.value = 3, f.filter.value = 'author = "John Steinbeck"'))(document.querySelector(".asking"))`)
	tab.Click(".asking button", "Ask")
	tab.Sees("#answers", "3 answers")
	shown := browsertest.Eval[[]string](tab, `[...document.querySelectorAll(".answers td:last-child")].map((cell) => cell.textContent)`)
	check.Same(t, "the titles", slices.Sorted(slices.Values(shown)), slices.Sorted(slices.Values(titles)))
	tab.Inspect("answers")

	check.Must(alice.AddWatch(alice.Ctx, ua.Watch{Name: "<i>תקלות</i>", Search: ua.WatchSearch{Words: []string{long}}}))(t)
	tab.Click(".tabs a", "Watches")
	tab.Type("main [name=name]", "outages")
	tab.Type("[name=search]", `subject contains "urgent"`+"\r")
	tab.Sees("#watches li", "outages")
	tab.Inspect("watches")
}
