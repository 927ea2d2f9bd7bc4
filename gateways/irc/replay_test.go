package irc_test

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/irc"
	"example.org/ums/gateways/irc/irctest"
	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func numbered(count int) (texts []string) {
	for i := range count {
		texts = append(texts, fmt.Sprint("n", i))
	}
	return texts
}

func TestWhatWasMissedComesOnce(t *testing.T) {
	alice, bob := pair(t)
	alice.say(bob.Addr(), "private, before any login")
	alice.say("ops", "before any login")
	bob.awaitPost(alice.Addr(), "private, before any login")
	bob.awaitPost("ops", "before any login")
	b := bob.enter()
	check.Same(t, "the first login", replayed(b.Until(`private`)), []string{"before any login", "private, before any login"})

	for i, leave := range []func(){
		func() { b.Quit() },
		func() { b.Send("PRIVMSG #ops :his own", "QUIT"); b.Ended() },
		func() { b.Ask(); b.Ask(); bob.start(func(*door.Door) {}) },
	} {
		leave()
		missed, private, live := fmt.Sprint("missed ", i), fmt.Sprint("private ", i), fmt.Sprint("live ", i)
		alice.say("ops", missed)
		bob.awaitPost("ops", missed)
		alice.say(bob.Addr(), private)
		bob.awaitPost(alice.Addr(), private)
		b = bob.enter()
		alice.say("ops", live)
		lines := b.Until(live + "$")
		check.Same(t, "the posts", replayed(lines), []string{missed, private, live})
		texts := irctest.Texts(lines)
		check.Same(t, "which have times", []bool{stamp.MatchString(texts[0]), stamp.MatchString(texts[2])}, []bool{true, false})
	}
}

func TestReplayIsBounded(t *testing.T) {
	alice, bob := pair(t, func(c *irc.Config) { c.Replay = 5 })
	bob.enter().Quit()
	texts := numbered(17)
	alice.say("ops", texts...)
	bob.awaitPost("ops", "n16")
	b := bob.enter("server-time")
	check.Same(t, "the first", irctest.Texts(b.Until("NOTICE #ops :7 posts .*`/quote HISTORY #ops`")), texts[:5])
	check.Same(t, "the last", irctest.Texts(b.Until(`n16$`)), texts[12:])
	check.Same(t, "a page back", irctest.Texts(b.Ask("HISTORY #ops 4")), texts[8:12])
	check.Same(t, "the rest", irctest.Texts(b.Ask("HISTORY #ops")), texts[:8])
	answers(t, b, "HISTORY #ops", `nothing earlier`)
}

func TestJoiningShowsOnlyTheLatestPosts(t *testing.T) {
	alice := newBridge(uatest.NewWorld(t).Alice)
	check.Must(alice.NewTarget(target.Room, "ops", ua.TargetOptions{Audience: target.Colleagues}))(t)
	texts := numbered(300)
	alice.say("ops", texts...)
	alice.MustSync()
	c := colleague(alice, "dave").connect("server-time")
	c.Send("JOIN #ops")
	c.Want(`NOTICE #ops :There are earlier posts`)
	alice.say("ops", "new")
	check.Same(t, "the posts", irctest.Texts(c.Until(`:new$`)), append(texts[100:], "new"))
}

// narrow gives connections that hold little, and counts those that are closed.
type narrow struct {
	net.Listener
	closed *atomic.Int32
}

type counted struct {
	net.Conn
	closed *atomic.Int32
}

func (n narrow) Accept() (net.Conn, error) {
	conn, err := n.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return counted{conn, n.closed}, conn.(*net.TCPConn).SetWriteBuffer(16 << 10)
}

func (c counted) Close() error {
	c.closed.Add(1)
	return c.Conn.Close()
}

func TestAClientThatStopsReadingCatchesUp(t *testing.T) {
	alice, bob := pair(t, func(c *irc.Config) { c.Patience = 10 * time.Second })
	var closed atomic.Int32
	bob.start(func(d *door.Door) {
		check.OK(t, d.Close())
		d.Listener = door.DefaultCaps(quiet).Around(narrow{check.Must(net.Listen("tcp", "127.0.0.1:0"))(t), &closed})
	})
	stalled, reading := bob.enter(), bob.enter()
	stalled.Ask()
	var texts []string
	for _, text := range numbered(20) {
		texts = append(texts, strings.Repeat(strings.Repeat("x", 400)+"\n", 70)+text)
	}
	alice.say("ops", texts...)
	numbers := func(lines []irctest.Line) []string {
		return slices.DeleteFunc(replayed(lines), func(text string) bool { return text[0] != 'n' })
	}
	check.Same(t, "what the other connection gets", numbers(reading.Until(`n19$`)), numbered(20))
	check.Eventually(t, "it is dropped", func() bool { reading.Ask(); return closed.Load() > 0 })
	check.Same(t, "what it gets on return", numbers(bob.enter().Until(`n19$`)), numbered(20))
}

func TestAFastSenderIsNotRefused(t *testing.T) {
	alice, bob := pair(t)
	a, b := alice.enter("echo-message"), bob.enter()
	texts := numbered(600)
	a.Send("PRIVMSG #ops :" + strings.Join(texts, "\r\nPRIVMSG #ops :"))
	check.Same(t, "the echoes", irctest.Texts(a.Until(`n599$`)), texts)
	check.Same(t, "the posts", irctest.Texts(b.Until(`n599$`)), texts)
}

func TestChatHistory(t *testing.T) {
	alice, bob := pair(t)
	bob.enter().Quit()
	alice.say("ops", numbered(8)...)
	alice.say(bob.Addr(), "private")
	bob.awaitPost(alice.Addr(), "private")
	bob.awaitPost("ops", "n7")
	b := bob.enter("draft/chathistory", "batch", "server-time", "message-tags")

	all := b.Ask("CHATHISTORY LATEST #ops * 100")
	check.Same(t, "all, and no replay", irctest.Texts(all), numbered(8))
	all = all[slices.IndexFunc(all, func(l irctest.Line) bool { return l.Command == "BATCH" }):]
	check.Same(t, "the batch", all[0].Params, []string{"+" + all[1].Tag("batch"), "chathistory", "#ops"})
	id := func(n int) string { return " msgid=" + all[n+1].Tag("msgid") }
	const past, future = " timestamp=2000-01-01T00:00:00.000Z", " timestamp=2100-01-01T00:00:00.000Z"
	for query, want := range map[string]string{
		"LATEST #ops * 2":                                       "n6 n7",
		"LATEST #ops" + id(5) + " 9":                            "n6 n7",
		"BEFORE #ops" + id(4) + " 2":                            "n2 n3",
		"AFTER #ops" + id(4) + " 2":                             "n5 n6",
		"AROUND #ops" + id(4) + " 3":                            "n3 n4 n5",
		"AROUND #ops" + id(0) + " 3":                            "n0 n1 n2",
		"AROUND #ops" + id(7) + " 3":                            "n5 n6 n7",
		"BETWEEN #ops" + id(1) + id(6) + " 2":                   "n2 n3",
		"BETWEEN #ops" + id(6) + id(1) + " 2":                   "n4 n5",
		"BETWEEN #ops" + future + past + " 1":                   "n7",
		"AFTER #ops" + past + " 1":                              "n0",
		"AFTER #ops timestamp=" + all[8].Tag("time") + " 9":     "",
		"BEFORE #ops timestamp=" + all[1].Tag("time") + " 9999": "",
		"LATEST alice|a.example * 9":                            "private",
	} {
		check.Equal(t, query, strings.Join(irctest.Texts(b.Ask("CHATHISTORY "+query)), " "), want)
	}
	answers(t, b, "CHATHISTORY TARGETS"+past+future+" 9", `BATCH \+\S+ draft/chathistory-targets$`, `CHATHISTORY TARGETS #ops :?2`, `TARGETS alice\|a.example `, `BATCH -`)
	answers(t, b, "CHATHISTORY LATEST #nowhere * 9", `FAIL CHATHISTORY INVALID_TARGET LATEST #nowhere `)
	for _, query := range []string{"", "SOON #ops * 9", "BEFORE #ops * 9", "LATEST #ops * many", "LATEST #ops", "TARGETS" + id(0) + id(1) + " 9"} {
		answers(t, b, "CHATHISTORY "+query, `FAIL CHATHISTORY INVALID_PARAMS`)
	}
	check.Equal(t, "what a plain client is still owed", len(irctest.Texts(bob.enter().Until(`private$`))), 9)
}
