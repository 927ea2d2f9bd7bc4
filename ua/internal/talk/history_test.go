package talk_test

import (
	"bytes"
	"crypto/rand"
	"io"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
	"example.org/ums/ua/uatest"
)

func TestSpansSelectPagesOfBothSidesOfAConversation(t *testing.T) {
	alice, bob := newWorld(t)
	texts := numbered(8)
	for turn := range slices.Chunk(texts, 4) {
		alice.MustSay(bob.Addr(), turn[:2]...)
		bob.MustSay("Alice+tag@A.example", turn[2:]...)
	}
	all := awaitPosts(bob, alice.Addr(), len(texts))
	for name, c := range map[string]struct {
		span ua.Span
		want string
	}{
		"all":             {ua.Span{}, "01234567"},
		"the latest":      {ua.Span{Limit: 3}, "567"},
		"the oldest":      {ua.Span{Limit: 3, Oldest: true}, "012"},
		"before a post":   {ua.Span{Before: all[5].Point(), Limit: 2}, "34"},
		"after an id":     {ua.Span{After: ua.Point{ID: all[2].ID}, Limit: 2, Oldest: true}, "34"},
		"latest after":    {ua.Span{After: all[5].Point(), Limit: 5}, "67"},
		"between times":   {ua.Span{After: ua.Point{Time: all[1].Time}, Before: ua.Point{Time: all[4].Time}}, "23"},
		"the wrong order": {ua.Span{After: all[4].Point(), Before: all[1].Point()}, ""},
	} {
		check.Equal(t, name, strings.Join(textsOf(history(bob, alice.Addr(), c.span)), ""), c.want)
	}
	check.Equal(t, "whose", !all[0].Own && all[0].Unread && all[2].Own && !all[2].Unread, true)
	check.Equal(t, "the list", conversation(bob, alice.Addr()), ua.Conversation{Name: alice.Addr(), Unread: 4, Last: all[7].Time})
	check.Is(t, "a long page", check.Err(bob.History(bob.Ctx, alice.Addr(), ua.Span{Limit: ua.MaxPage + 1})), wire.Invalid)
	check.Is(t, "no such target", check.Err(bob.History(bob.Ctx, "ops", ua.Span{})), wire.NotFound)
	check.Is(t, "no such post", check.Err(bob.History(bob.Ctx, alice.Addr(), ua.Span{After: ua.Point{ID: tism.ID{1}}})), wire.NotFound)
}

func TestLinesAndMailAnswerEachOther(t *testing.T) {
	alice, bob := newWorld(t)
	alice.Host(target.Room, "ops", ua.TargetOptions{}, bob)
	line := alice.MustSay("ops", "It is full.")[0].ID
	awaitPosts(bob, "ops", 1)
	mail := bob.Delivered(bob.Reply(bob.Ctx, line, ua.Draft{Subject: "Disk", Text: strings.NewReader("On it.\n")}))
	awaitPosts(alice, "ops", 2)
	check.Must(alice.Say(alice.Ctx, "ops", ua.Line{Text: "Thanks.", Parent: mail}))(t)
	posts := awaitPosts(bob, "ops", 3)
	check.Same(t, "texts", textsOf(posts), []string{"It is full.", "On it.", "Thanks."})
	check.Same(t, "parents", []tism.ID{posts[0].Parent, posts[1].Parent, posts[2].Parent}, []tism.ID{{}, line, mail})
	check.Equal(t, "the subject", posts[2].Subject, "Re: Disk")

	private := bob.Deliver("Salaries", alice.Addr())
	awaitPosts(alice, bob.Addr(), 1)
	check.Must(alice.Say(alice.Ctx, "ops", ua.Line{Text: "Later.", Parent: private}))(t)
	check.Equal(t, "the subject of private mail", awaitPosts(bob, "ops", 4)[3].Subject, "")
}

func TestNoLaterMailTakesOverAMessageID(t *testing.T) {
	alice, bob := newWorld(t)
	alice.Host(target.Room, "ops", ua.TargetOptions{}, bob)
	send := func(to, identifier string) tism.ID {
		id := alice.Delivered(alice.SendRaw(alice.Ctx, []string{to}, strings.NewReader("Message-ID: <"+identifier+">\r\n\r\n"+rand.Text())))
		check.Eventually(t, "it comes", func() bool { bob.MustSync(); return check.Err(bob.Message(id)) == nil })
		return id
	}
	find := func(identifier, in string) tism.ID { return check.Must(bob.FindMessageID(identifier, in))(t) }
	private, first, second := send(bob.Addr(), "one@x"), send("ops", "one@x"), send("ops", "one@x")
	check.Equal(t, "anywhere", find("<one@x>", ""), private)
	check.Equal(t, "in the room", find("one@x", "ops"), first)
	bob.OK(bob.Remove(first))
	check.Equal(t, "once that is gone", find("one@x", "ops"), second)
	line := alice.MustSay("ops", "mine")[0].ID
	send("ops", line.String()+"@ums.invalid")
	check.Equal(t, "a line's", find(line.String()+"@ums.invalid", "ops"), line)
	check.Is(t, "none", check.Err(bob.FindMessageID("two@x", "")), wire.NotFound)
}

func TestFilingMakesNoPostAndNoPrivateMail(t *testing.T) {
	alice, bob := newWorld(t)
	alice.Host(target.Room, "ops", ua.TargetOptions{}, bob)
	post, private := alice.MustSay("ops", "to all")[0].ID, alice.MustSay(bob.Addr(), "to you")[0].ID
	awaitPosts(bob, "ops", 1)
	awaitPosts(bob, alice.Addr(), 1)
	l := listen(bob)
	bob.MustAppend("ops", "From: alice@a.example\r\n\r\nsaved\r\n")
	bob.OK(bob.Move("ops", private))
	bob.OK(bob.Move(ua.Inbox, post))
	check.Same(t, "the room", textsOf(history(bob, "ops", ua.Span{})), []string{"to all"})
	check.Equal(t, "with alice", len(history(bob, alice.Addr(), ua.Span{})), 0)
	check.Equal(t, "unread", conversation(bob, "ops").Unread, 1)

	bob.MustAppend(ua.Inbox, "From: alice@a.example\r\n\r\nimported\r\n")
	check.Equal(t, "what only claims her address", history(bob, alice.Addr(), ua.Span{})[0].Trust, ua.Unsigned)
	bob.OK(bob.Move(ua.Trash, post))
	l.hears("withdrawn alice@a.example", "withdrawn ops")
}

func TestRequestsAreNoConversationUntilAccepted(t *testing.T) {
	w := uatest.NewStrangers(t)
	alice, bob, l := w.Alice, w.Bob, listen(w.Bob)
	alice.MustSay(bob.Addr(), "hello")
	l.hears("requested alice@a.example")
	check.Equal(t, "requests", check.Must(bob.Requests())(t), 1)
	check.Equal(t, "conversations", len(check.Must(bob.Conversations())(t)), 0)
	bob.MustSay(alice.Addr(), "welcome")
	check.Same(t, "history", textsOf(history(bob, alice.Addr(), ua.Span{})), []string{"hello", "welcome"})
	check.Equal(t, "requests", check.Must(bob.Requests())(t), 0)
}

func TestLongAndLargePostsAreCut(t *testing.T) {
	alice, bob := newWorld(t)
	text, file := strings.Repeat("ä", 300), make([]byte, 1<<20)
	rand.Read(file)
	attached := []letter.Attachment{{Name: "disk.img", Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(file)), nil }}}
	large := alice.Delivered(alice.Send(alice.Ctx, ua.Draft{To: []string{bob.Addr()}, Text: strings.NewReader(text), Attachments: attached}))
	check.Must(alice.SendTexts(alice.Ctx, []string{bob.Addr()}, "", "a"+strings.Repeat("ä", ua.MaxText/2)))(t)
	posts := awaitPosts(bob, alice.Addr(), 2)
	check.Equal(t, "unfetched", posts[0].Cut && posts[0].Text == text[:400], true)
	check.Equal(t, "long", posts[1].Cut && len(posts[1].Text) == ua.MaxText-1, true)
	whole := check.Must(bob.Post(bob.Ctx, alice.Addr(), large))(t)
	check.Equal(t, "fetched", !whole.Cut && whole.Text == text, true)
	check.Same(t, "its files", whole.Attachments, []string{"disk.img"})
	check.Equal(t, "in a page since", history(bob, alice.Addr(), ua.Span{})[0].Text, text)
}
