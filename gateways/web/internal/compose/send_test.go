package compose_test

import (
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.org/ums/gateways/web"
	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/ta"
	"example.org/ums/ta/discover/discovertest"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
	"example.org/ums/ua/hosted"
	"example.org/ums/ua/letter"
	"example.org/ums/ua/uatest"
)

func TestWithoutScriptsMailIsReviewedAndSentOnce(t *testing.T) {
	w, c := friends(t)
	plan := noise(200_000)
	first := open(t, c, link.WriteTo("Smith, Bob <BOB@b.example>;")).fill("subject", "Plans", "text", "\nSee the file.\n")
	first.press("send", "plan.bin", plan, "wrong.txt", "no", "empty", "")
	review := first.next("send", "plan.bin", plan, "wrong.txt", "no", "empty", "").has("text", "\nSee the file.\n")
	review.Says("Not sent yet", "Sealed for bob@b.example")
	check.Equal(t, "the files after a repost", len(review.Values["file"]), 3)
	w.Alice.Has(ua.Sent)

	review = review.next("remove " + review.Values["file"][1])
	var clicks sync.WaitGroup
	for range 3 {
		clicks.Go(func() {
			if response, err := c.Do(review.request("", "do", "send")); err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusNoContent {
				t.Error("a click gave", response, err)
			}
		})
	}
	clicks.Wait()
	review.press("send").Says("Sent")
	c.Get("/compose?key=" + review.Get("key")).Says("has been sent")

	m := arrived(w.Bob, ua.Inbox)
	_, text := opened(w.Bob, m.ID)
	files := w.Bob.Attachments(m.ID)
	if text != "\nSee the file.\n" || len(files) != 2 || string(files["plan.bin"]) != plan {
		t.Errorf("got %q with %d files", text, len(files))
	}
	w.Alice.Has(ua.Drafts)

	review.fill("text", "Changed after a lost answer").next("send").has("text", "Changed after a lost answer").Says("An earlier form of this message has been sent")
	w.Alice.Has(ua.Sent, "Plans")
}

func TestRepliesAndForwards(t *testing.T) {
	w, c := friends(t)
	dave := uatest.Join(t, w.A, w.A.AddUser("dave"))
	original := w.Bob.Delivered(w.Bob.Send(w.Bob.Ctx, ua.Draft{
		To: []string{w.Alice.Addr()}, Cc: []string{dave.Addr()}, Subject: "Beds", Text: strings.NewReader("Four of them."),
		Attachments: []letter.Attachment{check.Must(letter.File("compose.go"))(t)},
	}))
	w.Alice.MustSync()
	said, _ := opened(w.Alice, original)

	reply := open(t, c, link.Reply(desk.Original{ID: original, All: true})).has("to", "bob@b.example", "cc", "dave@a.example", "subject", "Re: Beds")
	reply.Says("> Four of them.")
	reply.fill("cc", "", "text", "Five."+reply.Get("text")).press("close").Says("Saved in Drafts")
	// Another device of hers has only the message in Drafts to go by.
	phone := w.Alice.Another()
	there := webtest.ServeAccounts(t, phone.Agent, phone.Addr(), check.Must(phone.AddPassword("phone"))(t))
	sent := open(t, there.LogIn(), link.Draft(arrived(phone, ua.Drafts).ID)).send()
	check.Equal(t, "where it leads", sent.Path, link.Message(original))
	h, text := opened(w.Bob, arrived(w.Bob, ua.Inbox).ID)
	if h.InReplyTo != said.MessageID || len(h.Cc) > 0 || !strings.HasPrefix(text, "Five.\n\nOn ") || !phone.MustMessage(original).Has(ua.Answered) {
		t.Errorf("the answer has %+v and %q", h, text)
	}
	phone.Has(ua.Drafts)

	erin, fred := uatest.Join(t, w.A, w.A.AddUser("erin")), uatest.Join(t, w.A, w.A.AddUser("fred"))
	for _, d := range []*uatest.Device{erin, fred} {
		d.OK(d.AddContact(d.Ctx, w.Alice.Address()))
	}
	open(t, c, link.Forward(original)).has("subject", "Fwd: Beds").fill("to", erin.Addr()).send()
	check.Equal(t, "what is passed on with no word", arrived(erin, ua.Inbox).ID, original)
	open(t, c, link.Forward(original)).fill("to", fred.Addr(), "text", "Look.").send()
	if enclosed := fred.Attachments(arrived(fred, ua.Inbox).ID)["forwarded.eml"]; string(enclosed) != string(w.Bob.MustBody(original)) {
		t.Errorf("the forward has %.200q", enclosed)
	}
}

func TestAReplyInAGroupIsThreadedThere(t *testing.T) {
	w, c := friends(t)
	check.Must(w.Alice.NewTarget(target.Group, "tea, cake", ua.TargetOptions{}))(t)
	open(t, c, link.WriteTo("tea, cake")).fill("subject", "Scones", "text", "When?").send()
	post := arrived(w.Alice, "tea, cake").ID
	open(t, c, link.Reply(desk.Original{ID: post, In: "tea, cake"})).fill("text", "Now.").send()
	w.Alice.AwaitMessages("tea, cake", 2)
	check.Equal(t, "its parent", check.Must(desk.New(w.Alice.Agent).Find(w.Alice.MustList("tea, cake")[1].ID))(t).Parent, post)
}

func TestOrdinaryMailGoesOnlyWhereItWasShown(t *testing.T) {
	w := uatest.NewWorld(t)
	net := uatest.OpenInternet(t, w.A)
	c := webtest.Serve(w.Alice).LogIn()
	s := open(t, c, link.Compose).fill("to", "bob@b.example", "bcc", "carol@c.example", "text", "A secret")
	c.Send(s.request("", "do", "send", "shown", "sealed bob@b.example")).Is(http.StatusConflict)
	net.Carried(t)

	s = open(t, c, link.Compose).fill("to", "erin@b.example", "text", "A secret")
	uatest.Join(t, w.B, w.B.AddUser("erin"))
	s = s.next("check")
	s.Says("Sealed for erin@b.example")
	tatest.Operate(w.A, wire.RemovePeer, "b.example")
	s = s.next("send").has("text", "A secret")
	s.Is(http.StatusConflict).Says("would not stay sealed", "Ordinary mail , which servers on the way can read, for erin@b.example")
	w.Alice.Has(ua.Sent)

	s.press("send").Says("Sent")
	w.Alice.OutboxShows(arrived(w.Alice, ua.Sent).ID, wire.Delivered, nil)
	net.Carried(t, "erin@b.example")
}

func TestWhatCannotBeToldNeedsConsent(t *testing.T) {
	t.Parallel()
	dns := discovertest.Start(t)
	server := tatest.Start(t, "a.example", func(c *ta.Config) { c.Discover, c.Discovery = true, dns.Config() })
	uatest.OpenInternet(t, server)
	alice := uatest.Join(t, server, server.AddUser("alice"))
	dns.Break("c.example")
	s := open(t, webtest.Serve(alice).LogIn(), link.WriteTo("carol@c.example")).fill("subject", "Soon").next("send").next("send")
	s.Is(http.StatusConflict).Says("Cannot be told now for carol@c.example")
	alice.Has(ua.Sent)
	s.fill("shown", "ordinary carol@c.example").press("send").Says("It is waiting on this device for carol@c.example")
}

func TestAFailedSendKeepsEverything(t *testing.T) {
	w := uatest.NewWorld(t)
	uatest.OpenInternet(t, w.A)
	poor := uatest.Join(t, w.A, tatest.Operate(w.A, wire.AddUser, wire.AddUserRequest{Name: "poor", Quota: 1 << 20}))
	c := webtest.Serve(poor).LogIn()
	s := open(t, c, link.Compose).fill("subject", "Big", "text", "All this").next("check", "big.bin", noise(uatest.MaxInternetMail))
	for to, why := range map[string]string{
		"": "Say whom it is for", "bob": `"bob" is not an address`, "typo@a.example": "no user", "carol@c.example": "internet mail may be 1.0 MiB at most", "bob@b.example": "quota",
	} {
		s = s.fill("to", to).next("check").next("send").has("to", to, "subject", "Big", "text", "All this")
		if alert := strings.Join(slices.Concat(s.Texts("#held"), s.Texts("#routes")), ""); s.Status < 400 || len(s.Texts("#held")) != 1 || strings.Count(alert, why) != 1 || len(s.Values["file"]) != 1 {
			t.Errorf("to %q: %d %q, with the files %q", to, s.Status, alert, s.Values["file"])
		}
	}
	poor.Has(ua.Sent)
	// There is no room for it in Drafts either, so a new message leads to it.
	c.Get(link.Compose).Says("not yet in Drafts: Big")
	long := strings.Repeat("x", 1<<20+1)
	s.fill("text", long).next("send").has("text", long).Is(http.StatusRequestEntityTooLarge)
}

func TestAChangedKeyStopsIt(t *testing.T) {
	w := uatest.NewWorld(t)
	c := webtest.Serve(w.Alice).LogIn()
	check.Must(w.Alice.Contact(w.Alice.Ctx, w.Bob.Address()))(t)
	w.B.Stop()
	other := tatest.Start(t, "b.example")
	tatest.Connect(w.A, other)
	uatest.Join(t, other, other.AddUser("bob"))
	s := open(t, c, link.WriteTo(w.Bob.Addr())).next("send")
	s.Is(http.StatusConflict).Says("The key has changed for bob@b.example")
	if !strings.Contains(s.Body, link.Contact(w.Bob.Address())) {
		t.Error("nothing leads to the contact")
	}
}

func TestAHostedAccountWrites(t *testing.T) {
	t.Parallel()
	server := tatest.Start(t, "a.example")
	password := check.Must(hosted.Add(t.Context(), server, server.Config.Dir, wire.AddUserRequest{Name: "alice"}))(t)
	host := hosted.New(hosted.Config{Dir: server.Config.Dir, Operator: server, Dial: server.Dial, Hatch: server.Agent().Hatch(), Clock: server.Now, Log: slog.New(slog.DiscardHandler)})
	t.Cleanup(func() { check.OK(t, host.Close()) })
	dave, file := uatest.Join(t, server, server.AddUser("dave")), noise(300_000)
	dave.OK(dave.AddContact(dave.Ctx, "alice@a.example"))
	c := webtest.ServeAccounts(t, host, "alice", string(password), func(c *web.Config) { c.Hosted = true }).LogIn()
	s := open(t, c, link.WriteTo(dave.Addr())).next("check", "a.bin", file)
	s.press("send").Says("Sent")
	check.Equal(t, "the file is the same", string(dave.Attachments(arrived(dave, ua.Inbox).ID)["a.bin"]) == file, true)
}
