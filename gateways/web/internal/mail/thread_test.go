package mail_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/ua"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/uatest"
)

func TestAThreadHoldsTogetherAndKeepsStrangersOut(t *testing.T) {
	alice := alone(t)
	early, sibling := file(alice, ua.Inbox, "early", "root"), file(alice, ua.Archive, "sibling", "root")
	c := webtest.Serve(alice).LogIn()
	shows(t, c, early, early, sibling)

	root, leaf := file(alice, ua.Inbox, "root", ""), file(alice, ua.Inbox, "leaf", "early")
	other := file(alice, ua.Inbox, "other", "missing")
	junk, request := file(alice, ua.Junk, "missing", "root"), file(alice, ua.Requests, "request", "root")
	shows(t, c, root, early, sibling, root, leaf)
	shows(t, c, other, other)
	shows(t, c, request, early, sibling, root, leaf, request)
	lists(t, c.Get(link.Folder(ua.Inbox)), "other", "leaf")

	alice.OK(alice.Move(ua.Trash, early))
	shows(t, c, leaf, sibling, root, leaf)
	alice.OK(alice.Remove(root, junk))
	shows(t, c, early, early, sibling, leaf)

	first, second := file(alice, ua.Inbox, "hen", "egg"), file(alice, ua.Inbox, "egg", "hen")
	shows(t, c, first, first, second)
}

func TestOnlyLookingMarksAMessageAsRead(t *testing.T) {
	alice := alone(t)
	old, unread, chosen := file(alice, ua.Inbox, "old", "", ua.Seen), file(alice, ua.Inbox, "unread", "old"), file(alice, ua.Inbox, "chosen", "old")
	c := webtest.Serve(alice).LogIn()
	glance := func(field, value string) {
		r := c.Request(http.MethodGet, link.Message(chosen), nil)
		r.Header.Set(field, value)
		c.Send(r).Is(http.StatusOK)
	}
	glance("Sec-Purpose", "prefetch")
	check.Equal(t, "unread after a prefetch", alice.MustFolder(ua.Inbox).Unseen, 2)
	check.Same(t, "the open ones", c.Get(link.Message(chosen)).Texts(".mail-body"), []string{"Text of unread", "Text of chosen"})
	check.Equal(t, "unread after a look", alice.MustFolder(ua.Inbox).Unseen, 0)

	c.Post("/messages/unread", "in", "inbox", "ids", unread.String(), "ids", old.String()).Says("2 unread")
	glance("Ums-Script", "refresh")
	check.Equal(t, "unread after a refresh", alice.MustFolder(ua.Inbox).Unseen, 2)
	check.Same(t, "what is unfolded", c.Get(link.Message(old)+"/inside").Texts(".mail-body"), []string{"Text of old"})
	check.Equal(t, "unread after that", alice.MustFolder(ua.Inbox).Unseen, 1)
	c.Get("/message/nonsense").Is(http.StatusNotFound)
}

func TestAHugeThreadIsBoundedAndLosesNothing(t *testing.T) {
	const size = ua.MaxRelated + 30
	alice := alone(t)
	importer := check.Must(alice.Importer())(t)
	for i := range size {
		mail := fmt.Sprintf("From: c@c.example\r\nMessage-ID: <%d@c.example>\r\nIn-Reply-To: <%d@c.example>\r\nSubject: Long\r\n\r\nText\r\n", i+1, i)
		alice.OK(importer.Add(alice.Ctx, intake.Message{Folder: "inbox", Mail: strings.NewReader(mail)}))
	}
	alice.OK(importer.Finish(alice.Ctx))
	alice.MustSync()
	c := webtest.Serve(alice).LogIn()
	last := check.Must(alice.FindMessageID(fmt.Sprint(size, "@c.example"), ""))(t)
	p := c.Get(link.Message(last)).Says("too long to show at once")
	check.Equal(t, "the messages", len(p.All(".mail-message")), ua.MaxRelated)
	check.Equal(t, "those opened", len(p.All(".mail-body")), 21)
	c.Get(linked(p, "the first of them")).Is(http.StatusOK)
	act(c, "archive", ua.Inbox).Says(fmt.Sprint(size, " messages moved"))
}

func TestAMessageSaysWhoSignedItAndWhatBecameOfIt(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	c := webtest.Serve(alice).LogIn()
	asked := alice.Delivered(alice.Send(alice.Ctx, draft("Lunch", "At noon?", bob.Addr())))
	bob.MustSync()
	answer := bob.Delivered(bob.Reply(bob.Ctx, asked, draft("", "Gladly.")))
	awaitFolder(alice, ua.Inbox, 1)
	shows(t, c, answer, asked, answer)
	c.Get(link.Message(answer)).Says("Gladly.", "Reply to all", "Delivered").Lacks("did not sign")

	w.B.Stop()
	waiting := alice.Start("Later", bob.Addr()).ID
	c.Get(link.Folder(ua.Sent)).Says("Waiting", "Stop sending")
	c.Post(link.Message(waiting)+"/cancel").Says("Stopped.", "Not delivered to bob@b.example")
	c.Get(link.Folder(ua.Sent)).Says("To bob@b.example", "Not delivered").Lacks("Stop sending")
}

func TestAnAlertLeadsToItsPostAndTakesNoAnswer(t *testing.T) {
	w := uatest.NewWorld(t)
	check.Must(w.Alice.AddWatch(w.Alice.Ctx, ua.Watch{Name: "bees", Search: check.Must(ua.ParseWatchSearch("hive"))(t)}))(t)
	w.Alice.MustSync()
	c := webtest.Serve(w.Alice).LogIn()
	post := w.Bob.Deliver("The hive", w.Alice.Addr())
	awaitFolder(w.Alice, ua.Alerts, 1)
	c.Get(link.Home).Says("Alerts", "Your watch bees")
	p := c.Get(link.Message(w.Alice.MustList(ua.Alerts)[0].ID))
	check.Equal(t, "where it leads", linked(p, "Go to the post"), link.Message(post))
	check.Equal(t, "its reply", linked(p, "Reply"), "")
}
