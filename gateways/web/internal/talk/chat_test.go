package talk_test

import (
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.org/ums/gateways/web"
	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/hosted"
	"example.org/ums/ua/uatest"
)

const ops = "/talk?name=ops"

func TestAChatOpensAtWhatIsUnreadAndPagesFromThere(t *testing.T) {
	alice, bob := colleagues(t)
	share(t, alice.Agent, target.Room, "ops", ua.TargetOptions{}, bob.Agent)
	ids := tell(bob, "ops", numbered(1, 250)...)
	awaitMessage(alice, ids[249])
	check.OK(t, alice.MarkRead("ops", ids[:100]...))
	c := webtest.Serve(alice).LogIn()

	p := c.Get(ops).Says("line 100 New")
	check.Same(t, "the first page", p.Texts(".prose"), numbered(41, 160))
	check.Equal(t, "unread after a GET", unread(t, alice.Agent, "ops"), 150)
	readAll(c, "ops", p)
	check.Equal(t, "unread after marking the page", unread(t, alice.Agent, "ops"), 90)
	c.Get(webtest.Attribute(p.All("#chat")[0], "data-source")).Says("line 100 New")
	c.Get(ops).Says("line 160 New")

	check.Same(t, "earlier", follow(t, c, p, "Earlier lines").Texts(".prose"), numbered(1, 100))
	check.Same(t, "later", follow(t, c, p, "Later lines").Texts(".prose"), numbered(100, 219))
	check.Same(t, "the latest", follow(t, c, p, "The latest").Texts(".prose"), numbered(191, 250))
	check.Same(t, "at a post", c.Get(link.TalkAt("ops", ids[9])).Texts(".prose"), numbered(1, 69))
	c.Get(link.TalkAt("ops", tism.ID{0, 1})).Says("no longer here", "line 161")
	c.Get(ops + "&new=x&around=-4.zz").Says("line 250")

	c.Post("/talk/read-all", "name", "OPS").Is(http.StatusOK)
	check.Equal(t, "unread after marking all", unread(t, alice.Agent, "ops"), 0)
}

func TestALineIsPostedOnceAndCanBeTakenAway(t *testing.T) {
	w := uatest.NewWorld(t)
	share(t, w.Alice.Agent, target.Room, "ops", ua.TargetOptions{}, w.Bob.Agent)
	first := tell(w.Alice, "ops", "Is the disk full?")[0]
	owner, member := webtest.Serve(w.Alice).LogIn(), webtest.Serve(w.Bob).LogIn()
	await(t, member, ops, "Is the disk full?")
	for _, text := range []string{"Yes.\r\n<b>Very</b>", "Yes.\r\n<b>Very</b>", "Sorry"} {
		member.Post("/talk/say", "name", "ops", "text", text, "token", "the same", "reply", first.String()).Is(http.StatusOK)
	}
	send(member, "ops", " \n").Is(http.StatusUnprocessableEntity)
	send(member, "ops", strings.Repeat("x", 300<<10)).Is(http.StatusRequestEntityTooLarge)
	p := await(t, owner, ops, "Sorry").Says("In answer to alice@a.example Is the disk full?").Lacks("<b>")
	check.Same(t, "the room", history(t, w.Alice.Agent, "ops"), []string{"Is the disk full?", "Yes.\n<b>Very</b>", "Sorry"})
	check.Same(t, "what the owner may do", undos(p), []string{"Take back", "Remove", "Remove"})
	check.Eventually(t, "a member may take back their own", func() bool { return slices.Equal(undos(member.Get(ops)), []string{"Take back", "Take back"}) })

	posts := check.Must(w.Alice.History(t.Context(), "ops", ua.Span{}))(t)
	if member.Post("/talk/take-back", "name", "ops", "id", first.String()).Status == http.StatusOK {
		t.Error("a member has removed someone else's line")
	}
	member.Post("/talk/take-back", "name", "ops", "id", posts[1].ID.String()).Is(http.StatusOK)
	owner.Post("/talk/take-back", "name", "ops", "id", posts[2].ID.String()).Is(http.StatusOK)
	for _, c := range []*webtest.Client{owner, member} {
		check.Eventually(t, "both are gone", func() bool { return slices.Equal(c.Get(ops).Texts(".prose"), []string{"Is the disk full?"}) })
	}

	check.OK(t, w.Alice.CloseTarget("ops"))
	await(t, owner, ops, "You cannot write here: it is closed.")
	send(owner, "ops", "Anyone?").Is(http.StatusForbidden)
}

func TestALineSaysHowFarItHasCome(t *testing.T) {
	w := uatest.NewWorld(t)
	share(t, w.Alice.Agent, target.Room, "ops", ua.TargetOptions{}, w.Bob.Agent)
	w.Bob.Deliver("Hello", w.Alice.Addr())
	c := webtest.Serve(w.Bob).LogIn()
	w.Peering.Cut()
	for _, name := range []string{"ops", w.Alice.Addr()} {
		send(c, name, "Never mind").Is(http.StatusOK)
		p := await(t, c, link.Talk(name), "On its way.")
		check.Same(t, "what can be done", undos(p), []string{"Stop"})
		lines := p.All(".chat-line")
		id := strings.TrimPrefix(webtest.Attribute(lines[len(lines)-1], "id"), "m-")
		c.Post("/talk/take-back", "name", name, "id", id).Is(http.StatusOK)
		p = await(t, c, link.Talk(name), "Not delivered.")
		check.Same(t, "what can then be done", undos(p), []string{"Delete"})
		c.Post("/talk/take-back", "name", name, "id", id).Is(http.StatusOK).Lacks("Never mind")
	}
	w.B.Stop()
	send(c, "ops", "Later").Says("Later", "In the outbox")
	c.Get("/talk/present?name=ops").Is(http.StatusOK)
}

func TestAnInviteIsOfferedAndNeverShown(t *testing.T) {
	alice, bob := colleagues(t)
	share(t, alice.Agent, target.Room, "ops", ua.TargetOptions{}, bob.Agent)
	share(t, bob.Agent, target.Room, "den", ua.TargetOptions{})
	invite := check.Must(bob.Invite(t.Context(), "den", target.Rights{}))(t).Link()
	id := tell(bob, "ops", invite+" or "+invite[:76]+"\n"+invite[76:])[0]
	answer(bob, "ops", id, "That one")
	p := await(t, webtest.Serve(alice).LogIn(), ops, "That one").Says("See the invite").Lacks(invite[20:40], invite[90:110])
	if !strings.Contains(p.Body, link.Invitation(id)) {
		t.Error("nothing leads to the invitation")
	}
}

func TestALiveTargetIsHeardAndNotKept(t *testing.T) {
	w := uatest.NewWorld(t)
	share(t, w.Alice.Agent, target.Live, "call", ua.TargetOptions{}, w.Bob.Agent)
	check.OK(t, w.Bob.SetAway("<on the train>"))
	alice, bob := webtest.Serve(w.Alice).LogIn(), webtest.Serve(w.Bob).LogIn()
	const call = "/talk?name=call"
	await(t, alice, "/talk/present?name=call", "Away: <on the train>")
	// Nothing tells when she has begun to listen.
	check.Eventually(t, "she hears him", func() bool {
		send(bob, "call", "Can you hear me?").Is(http.StatusOK)
		return strings.Contains(alice.Get(call).Text(), "Can you hear me?")
	})
	send(bob, "call", "Good.").Is(http.StatusOK)
	p := await(t, alice, call, "Good.").Says("nothing is stored", "New")
	check.Equal(t, "the lines that can be taken away", len(undos(p)), 0)
	readAll(alice, "call", p).Lacks("data-unread", "unread-count")
	lines := p.All(".chat-line")
	id := strings.TrimPrefix(webtest.Attribute(lines[len(lines)-1], "id"), "m-")
	send(alice, "call", "Loud and clear", "reply", id).Says("In answer to bob@b.example Good.")
	await(t, bob, call, "Loud and clear")
	check.Equal(t, "the stored lines", len(history(t, w.Alice.Agent, "call")), 0)
}

func TestHostedUsersHearEachOther(t *testing.T) {
	t.Parallel()
	server := tatest.Start(t, "a.example")
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	host := hosted.New(hosted.Config{Dir: server.Config.Dir, Operator: server, Dial: server.Dial, Hatch: server.Agent().Hatch(), Clock: server.Now, Log: log})
	t.Cleanup(func() { check.OK(t, host.Close()) })
	site := webtest.ServeAccounts(t, host, "", "", func(c *web.Config) { c.Hosted = true })
	var agents []*ua.Agent
	var clients []*webtest.Client
	for _, name := range []keys.Name{"alice", "bob"} {
		site.Name, site.Password = string(name), string(check.Must(hosted.Add(t.Context(), server, server.Config.Dir, wire.AddUserRequest{Name: name}))(t))
		login := check.Must(host.Login(t.Context(), site.Name, site.Password))(t)
		t.Cleanup(login.Close)
		agents, clients = append(agents, login.Agent), append(clients, site.LogIn())
	}
	share(t, agents[0], target.Room, "ops", ua.TargetOptions{}, agents[1])
	alice, bob := clients[0], clients[1]
	counts := func(c *webtest.Client, want string) {
		t.Helper()
		check.Eventually(t, "the sidebar says "+want, func() bool { return strings.Contains(c.Get(ops).Texts("#places")[0], want) })
	}

	for _, text := range numbered(1, 3) {
		send(alice, "ops", text).Says(text)
	}
	counts(bob, "ops 3 unread")
	p := bob.Get(ops).Says("New")
	check.Same(t, "what he hears", p.Texts(".prose"), numbered(1, 3))
	check.Equal(t, "the unread lines there", strings.Count(p.Body, "data-unread"), 3)
	check.Same(t, "what she has", alice.Get(ops).Lacks("unread-count").Texts(".prose"), numbered(1, 3))
	readAll(bob, "ops", p).Lacks("data-unread", "unread-count")

	// This is marked as soon as it is shown, which may be before her cache has it.
	send(bob, "ops", "line 004").Is(http.StatusOK)
	readAll(alice, "ops", await(t, alice, ops, "line 004"))
	send(bob, "ops", "line 005").Is(http.StatusOK)
	check.Eventually(t, "her cache has all", func() bool { return check.Must(agents[0].Folder("ops"))(t).Messages == 5 })
	counts(alice, "ops 1 unread")
	alice.Get(ops).Says("line 004 New")
	await(t, bob, "/talk/present?name=ops", "2 online")
}

func TestOtherNamesLeadElsewhere(t *testing.T) {
	alice, bob := colleagues(t)
	share(t, alice.Agent, target.Mailbox, "sales", ua.TargetOptions{})
	share(t, bob.Agent, target.Pager, "urgent", ua.TargetOptions{}, alice.Agent)
	c := webtest.Serve(alice).LogIn()
	check.Equal(t, "a mailbox", c.Get(link.Talk("sales")).Path, link.Folder("sales"))
	check.Equal(t, "a folder", c.Get(link.Talk("inbox")).Path, link.Folder(ua.Inbox))
	check.Equal(t, "what can only be posted to", c.Get(link.Talk("urgent")).Path, link.About("urgent"))
	c.Get(link.Talk("nowhere")).Is(http.StatusNotFound)
	c.Get(link.Talk("")).Is(http.StatusNotFound)
	c.Get(link.Talk("Bob@A.example")).Says("bob@a.example", "Nothing has been said here yet")
	send(c, "bob@a.example", "Hello, stranger").Says("Hello, stranger")
	send(c, "nobody@a.example", "Hello?").Says("nobody@a.example")
	c.Get(link.Talk("nobody@a.example")).Lacks("Hello?")
}

func TestALineNeverGoesAsOrdinaryMail(t *testing.T) {
	w := uatest.NewWorld(t)
	uatest.OpenInternet(t, w.A)
	c := webtest.Serve(w.Alice).LogIn()
	check.Eventually(t, "the stranger is known not to have ums", func() bool {
		return strings.Contains(send(c, "carol@c.example", "Between us").Is(http.StatusConflict).Text(), "would get this as ordinary mail")
	})
	check.Equal(t, "messages sent", len(w.Alice.MustList(ua.Sent)), 0)
	send(c, w.Bob.Addr(), "Between us").Is(http.StatusOK).Says("Between us")
}

func TestALineIsSaidOnceThoughItsAccountIsOpenedAnew(t *testing.T) {
	alice, _ := colleagues(t)
	share(t, alice.Agent, target.Room, "ops", ua.TargetOptions{})
	site := webtest.Serve(alice)
	for range 2 {
		c := site.LogIn()
		c.Post("/talk/say", "name", "ops", "text", "once", "token", "the same").Is(http.StatusOK)
		c.Post("/logout")
	}
	alice.MustSync()
	check.Same(t, "the lines", history(t, alice.Agent, "ops"), []string{"once"})
}
