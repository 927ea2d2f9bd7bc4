package nntp_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/nntp"
	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestAThreadCrossesClients(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Bob.Host(target.Room, "ops", ua.TargetOptions{}, w.Alice)
	w.Bob.Delivered(check.Must(w.Bob.SendTexts(w.Bob.Ctx, []string{"ops"}, "", "the disk is full"))(t)[0], nil)
	c := reader(w.Alice)
	c.finds("ums.ops", 1)
	root := c.field("Message-ID", "1")
	c.posts(article("ums.ops", "Re: disk", "References: "+root)+".dot\n", "240")
	c.finds("ums.ops", 2)
	c.lists("BODY 2", "222", "Some text.", ".dot")
	check.Equal(t, "for mail clients", c.field("In-Reply-To", "2"), root)

	w.Bob.Has("ops", "", "Re: disk")
	hers := w.Bob.MustList("ops")[1]
	check.Equal(t, "its author", string(hers.From)+" "+string(hers.Trust), "alice@a.example verified")
	w.Bob.Delivered(w.Bob.Reply(w.Bob.Ctx, hers.ID, ua.Draft{Text: strings.NewReader("Quite.")}))
	c.finds("ums.ops", 3)
	raw(w.Bob, "ops", "In-Reply-To: "+root+"\r\n"+fromBob("bare@b.example", "Re: disk"))
	c.finds("ums.ops", 4)
	c.lists("HDR References 1-", "225", "1 ", "2 "+root, "3 "+root+" "+c.field("Message-ID", "2"), "4 "+root)
}

func TestACrosspostIsOneMessageAndNamesNoGroup(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Alice.Host(target.Group, "secret", ua.TargetOptions{})
	w.Alice.Host(target.Group, "plans", ua.TargetOptions{})
	check.Must(w.Bob.Accept(w.Bob.Ctx, check.Must(w.Alice.Invite(w.Alice.Ctx, "plans", target.Rights{}))(t), "hers"))(t)
	check.Must(w.Bob.Accept(w.Bob.Ctx, w.Alice.Host(target.Group, "ops", ua.TargetOptions{}), ""))(t)
	alice, bob := reader(w.Alice), reader(w.Bob)
	alice.posts(article("ums.secret, ums.ops,ums.ops", "Both", "Followup-To: ums.plans,ums.secret", "Sender: me@laptop", "Path: laptop"), "240")
	alice.finds("ums.ops", 1)
	alice.finds("ums.secret", 1)
	id := w.Alice.MustList("ops")[0].ID
	check.Equal(t, "one message", w.Alice.MustList("secret")[0].ID, id)
	check.Equal(t, "her groups", len(strings.Fields(alice.field("Xref", "1"))), 3)
	bob.finds("ums.ops", 1)
	check.Equal(t, "his groups", bob.field("Newsgroups", "1")+" "+bob.field("Followup-To", "1"), "ums.ops ums.hers")
	if sealed := string(w.Bob.MustBody(id)); strings.Contains(sealed, "secret") || strings.Contains(sealed, "laptop") {
		t.Errorf("it tells too much:\n%s", sealed)
	}
	for i, field := range []string{"Followup-To: ums.secret", "Followup-To: poster", "Keywords: none"} {
		alice.posts(article("ums.ops", "More", field), "240")
		bob.finds("ums.ops", i+2)
	}
	bob.lists("HDR Followup-To 2-", "225", "2 poster", "3 poster", "4 ")
}

func TestWhatIsRefused(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Bob.Host(target.Group, "ops", ua.TargetOptions{}, w.Alice)
	w.Bob.Host(target.Blog, "notes", ua.TargetOptions{}, w.Alice)
	w.Bob.Host(target.Group, "shut", ua.TargetOptions{}, w.Alice)
	w.Bob.OK(w.Bob.CloseTarget("shut"))
	raw(w.Bob, "ops", fromBob("his@b.example", "His"))
	w.Alice.MustSync()
	w.Alice.KeepRunning()
	b := serve(w.Alice, func(c *nntp.Config, _ *door.Door) { c.MaxArticle = 10_000 })
	c := b.logIn()
	for _, bad := range []string{
		strings.Replace(article("ums.ops", "Forged"), "alice@a", "bob@b", 1),
		article("ums.ops", "Two authors", "From: bob@b.example"),
		article("ums.notes", "Read only"), article("ums.ops,ums.notes", "Half"), article("ums.shut", "Closed"),
		article("ums.none", "Unknown"), article("bob@b.example", "Mail"), article("", "Nowhere"),
		article("ums.ops", "Astray", "Followup-To: ums.none"),
		article("ums.ops", "Taken", "Message-ID: <his@b.example>"), article("ums.ops", "Odd", "Message-ID: <a b>"),
		article("ums.ops", "Control", "Control: rmgroup ums.ops"), article("ums.ops", "Replace", "Supersedes: <his@b.example>"),
		article("ums.ops", "Cancel", "Control: cancel <his@b.example>"), article("ums.ops", "Cancel", "Control: cancel <none@b.example>"),
		"Newsgroups: ums.ops\nno empty line\n", "",
	} {
		c.posts(bad, "441")
	}
	long := article("ums.ops", "Long", "Followup-To: "+strings.Repeat("\U000e0001", 80))
	check.Equal(t, "a reason that fits in a reply", len(c.posts(long, "441 you have no newsgroup")), 510)
	c.posts(article("ums.ops", "Large")+strings.Repeat("more than the sockets hold\n", 500_000), "441 An article may be 9.8 KiB")
	c.isDropped()

	c = b.logIn()
	c.says("POST", "340")
	c.send("Newsgroups: ums.ops\r\nSubject: Cut short\r\n\r\nText\r\n")
	c.Close()
	c = b.logIn()
	c.says("POST", "340", "Newsgroups: ums.ops\r\nSubject: Whole\r\n\r\na\n.\nQUIT\r\n.", "240")
	b.server.Close()
	w.Bob.KeepRunning()
	w.Bob.AwaitMessages("ops", 2)
	w.Bob.Has("ops", "His", "Whole")
}

func TestARetryPostsOnce(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Bob.Host(target.Group, "ops", ua.TargetOptions{}, w.Alice)
	w.Alice.KeepRunning()
	b := serve(w.Alice)
	named, bare := article("ums.ops", "Named", "Message-ID: <1@a.example>"), article("ums.ops", "Bare")
	for _, text := range []string{named, bare} {
		both := []*client{b.logIn(), b.logIn()}
		for _, c := range both {
			c.says("POST", "340")
			c.send(strings.ReplaceAll(text, "\n", "\r\n") + ".\r\n")
		}
		both[0].hears("240")
		both[1].hears("240")
		both[0].posts(text, "240")
	}
	c := b.logIn()
	c.posts(named+"More.\n", "441 435")
	c.finds("ums.ops", 2)
	w.Bob.Has("ops", "Named", "Bare")

	w.A.Advance(11 * time.Minute)
	w.B.Advance(11 * time.Minute)
	c.posts(named, "240")
	c.posts(bare, "240")
	c.finds("ums.ops", 3)
	w.Bob.Has("ops", "Named", "Bare", "Bare")

	w.A.Stop()
	c.posts(article("ums.ops", "Offline"), "441 Your ums server is out of reach")
	check.Equal(t, "kept to go later", len(check.Must(w.Alice.Unsent())(t)), 0)
}

func TestARetryAfterALostAnswerPostsOnce(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Bob.Host(target.Group, "ops", ua.TargetOptions{}, w.Alice)
	c := reader(w.Alice)
	var want []string
	for i := range 8 {
		want = append(want, fmt.Sprint("Try ", i))
		text := article("ums.ops", want[i], []string{"Keywords: bare", fmt.Sprintf("Message-ID: <%d@a.example>", i)}[i%2])
		w.A.Door.CutAfter(int64(500 + i*700)) // It falls on each part of the exchange in turn.
		c.posts(text, "")
		w.A.Door.Heal()
		for !strings.HasPrefix(c.posts(text, ""), "240") {
			_ = w.Alice.Sync(w.Alice.Ctx) // It fails until the device has connected again.
		}
		c.finds("ums.ops", i+1)
		c.posts(text, "240")
	}
	w.Alice.Deliver("Last", "ops")
	w.Bob.Has("ops", append(want, "Last")...)
}

func TestACancelRetracts(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Bob.Host(target.Group, "ops", ua.TargetOptions{}, w.Alice)
	c, blunder := reader(w.Alice), article("ums.ops", "Blunder", "Message-ID: <1@a.example>")
	c.posts(blunder, "240")
	c.finds("ums.ops", 1)
	cancel := article("ums.ops", "cmsg cancel <1@a.example>", "Control: cancel <1@a.example>")
	owner := reader(w.Bob)
	owner.finds("ums.ops", 1)
	owner.posts(strings.Replace(cancel, "alice@a", "bob@b", 1), "441 only your own")
	c.posts(cancel, "240")
	check.Equal(t, "after it", owner.finds("ums.ops", 0), "211 0 2 1 ums.ops")
	c.finds("ums.ops", 0)
	c.posts(blunder, "240")
	check.Equal(t, "posted anew", c.finds("ums.ops", 1), "211 1 2 2 ums.ops")
}

func TestADigestIsAModeratedGroup(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Bob.Host(target.Digest, "best", ua.TargetOptions{}, w.Alice)
	w.Bob.Host(target.Group, "ops", ua.TargetOptions{}, w.Alice)
	c := reader(w.Alice)
	c.posts(article("ums.best,ums.ops", "Both"), "441")
	c.posts(article("ums.best", "Offered", "Approved: alice@a.example"), "240 Mailed to the moderator, bob@b.example")
	w.Bob.KeepRunning()
	w.Bob.AwaitMessages(ua.Inbox, 1)
	c.says("GROUP ums.best", "211 0")
	for i, id := range []tism.ID{w.Bob.MustList(ua.Inbox)[0].ID, w.Alice.Deliver("Picked", "ops")} {
		w.Bob.MustSync()
		w.Bob.Delivered(w.Bob.Forward(w.Bob.Ctx, id, ua.Draft{To: []string{"best"}}))
		c.finds("ums.best", i+1)
	}
	c.lists("HDR Subject 1-", "225", "1 Offered", "2 Picked")
	check.Equal(t, "its author", c.field("From", "1"), "alice@a.example")
	c.lists("HDR Approved 1-", "225", "1 bob@b.example", "2 bob@b.example")
	c.lists("HDR Followup-To 1-", "225", "1 poster", "2 ums.ops")
}
