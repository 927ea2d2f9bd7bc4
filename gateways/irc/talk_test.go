package irc_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.org/ums/gateways/irc/irctest"
	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestARoomAcrossOrganisations(t *testing.T) {
	alice, bob := pair(t)
	tagged := []string{"message-tags", "server-time"}
	a, phone, b := alice.enter(append(tagged, "echo-message")...), alice.enter(), bob.enter(tagged...)

	a.Send("PRIVMSG #OPS :the disk is full")
	echo := a.Want(`^:alice!alice@a.example PRIVMSG #ops :the disk is full$`)
	heard := b.Want(`^:alice\|a.example!alice@a.example PRIVMSG #ops :the disk is full$`)
	question := bob.awaitPost("ops", "the disk is full")
	check.Same(t, "IDs", []string{echo.Tag("msgid"), heard.Tag("msgid")}, []string{question.ID.String(), question.ID.String()})
	check.Equal(t, "its time", heard.Tag("time"), question.Time.UTC().Format("2006-01-02T15:04:05.000Z"))
	check.Equal(t, "tags for a client that asked for none", len(phone.Want(`^:alice!.* :the disk is full$`).AllTags()), 0)

	for _, tag := range []string{"+reply", "+draft/reply"} {
		b.Send(fmt.Sprintf("@%s=%s PRIVMSG #ops :by %[1]s", tag, question.ID))
		lines := a.Until(`:by `)
		check.Same(t, "what alice hears", irctest.Texts(lines), []string{"by " + tag})
		answer := lines[len(lines)-1]
		check.Same(t, "its parent", []string{answer.Tag("+reply"), answer.Tag("+draft/reply")}, []string{echo.Tag("msgid"), echo.Tag("msgid")})
	}

	a.Send("PRIVMSG #ops :\x01ACTION \x02waves\x02\x01")
	check.Same(t, "what bob hears", irctest.Texts(b.Until(`ACTION`)), []string{"\x01ACTION waves\x01"})
	bob.awaitPost("ops", "* alice waves")
}

func TestPrivateMessagesAreMail(t *testing.T) {
	alice, bob := pair(t)
	a, phone, b := alice.enter(), alice.enter(), bob.enter()
	a.Send("PRIVMSG bob@b.example :lunch?")
	b.Want(`^:alice\|a.example!\S+ PRIVMSG bob :lunch\?$`)
	phone.Want(`^:alice!\S+ PRIVMSG bob\|b.example :lunch\?$`)
	check.Equal(t, "bob's inbox", bob.MustList(ua.Inbox)[0].Preview, "lunch?")
	b.Send("PRIVMSG Alice|A.example :yes")
	check.Same(t, "what alice hears", irctest.Texts(a.Until(`^:bob\|b.example!\S+ PRIVMSG alice :yes$`)), []string{"yes"})
	answers(t, a, "PRIVMSG nobody :hello", ` 401 alice nobody :Not sent: "hello"`)
	answers(t, a, "PRIVMSG #nowhere :hello", ` 403 `)
	answers(t, a, "PRIVMSG bob|b.example :\x01VERSION\x01", ` 404 `)
	answers(t, a, "PRIVMSG #ops", ` 412 `)
}

func TestNobodyPassesForAnother(t *testing.T) {
	alice, bob := pair(t)
	carol := colleague(alice, "carol")
	a := alice.enter()
	uatest.OpenInternet(t, alice.Server).Bring(t, alice.Addr(), "From: carol@a.example\r\nSubject: Pay\r\n\r\nToday.\r\n", false)
	a.Want(`^:\[unverified\]carol\|a.example!\S+ PRIVMSG alice :\[Pay\] Today.$`)

	id := carol.say(bob.Addr(), "yes")
	bob.awaitPost(carol.Addr(), "yes")
	check.Must(bob.Forward(bob.Ctx, id, ua.Draft{To: []string{"ops"}}))(t)
	a.Want(`^:carol!\S+ PRIVMSG #ops :\[via bob\|b.example\] yes$`)
	check.Must(bob.Forward(bob.Ctx, id, ua.Draft{To: []string{alice.Addr()}}))(t)
	a.Want(`^:bob\|b.example!\S+ PRIVMSG alice :\[forwarded from carol\] yes$`)
}

func TestTextStaysText(t *testing.T) {
	alice, bob := pair(t)
	a := alice.enter()
	bob.say("ops", "one\r\nQUIT :x\r:irc.example KICK #ops alice\n\n\x01DCC SEND x\x01\x00\x1b[2J\u202e", "end")
	check.Same(t, "the lines", irctest.Texts(a.Until(`:end$`)), []string{"one", "QUIT :x", ":irc.example KICK #ops alice", "␁DCC SEND x␁␀␛[2J\ufffd", "end"})

	answers(t, a, "PRIVMSG #ops :caf\xe9 ☕", `NOTICE alice :.*not UTF-8`)
	bob.awaitPost("ops", "café ☕")
	answers(t, a, "PRIVMSG #ops :a\x00b", ` 400 `)
	long := strings.Repeat("long ", 400) + "line"
	a.Send("PRIVMSG #ops :" + long)
	bob.awaitPost("ops", long)

	check.Must(alice.NewTarget(target.Room, "night shift, 50%", ua.TargetOptions{}))(t)
	a.Want(`JOIN #night%20shift%2c%2050%25$`)
	a.Send("PRIVMSG #Night%20shift%2C%2050% :here")
	alice.awaitPost("night shift, 50%", "here")

	answers(t, a, "PRIVMSG #ops :"+strings.Repeat("QUIT ", 5000), ` 417 `)
}

func TestLongPostsAndMail(t *testing.T) {
	alice, bob := pair(t)
	a, modern := alice.enter("message-tags"), alice.enter("message-tags", "batch", "draft/multiline")
	long := strings.Repeat("wörd ", 200) + strings.Repeat("語", 400)
	id := bob.say("ops", long+"\n\nlast")
	lines := slices.DeleteFunc(a.Until(`:last$`), func(l irctest.Line) bool { return l.Command != "PRIVMSG" })
	check.Equal(t, "the pieces together", strings.Join(irctest.Texts(lines), ""), long+"last")
	check.Same(t, "the IDs", []string{lines[0].Tag("msgid"), lines[1].Tag("msgid")}, []string{id.String(), ""})

	check.Equal(t, "the batch's ID", modern.Want(`BATCH \+\S+ draft/multiline #ops$`).Tag("msgid"), id.String())
	var whole string
	for _, l := range modern.Until(`BATCH -`) {
		if l.HasTag("draft/multiline-concat") {
			whole += l.Text()
		} else if l.Command == "PRIVMSG" {
			whole += "\n" + l.Text()
		}
	}
	check.Equal(t, "the batch together", whole, "\n"+long+"\n\nlast")

	modern.Send("BATCH +x draft/multiline #ops", "@batch=x PRIVMSG #ops :a ", "@batch=x;draft/multiline-concat PRIVMSG #ops b", "@batch=x PRIVMSG #ops c", "BATCH -x")
	question := bob.awaitPost("ops", "a b\nc")
	answers(t, modern, "BATCH +y draft/multiline #ops\r\n@batch=y PRIVMSG bob hi\r\nBATCH -y", `FAIL BATCH MULTILINE_INVALID_TARGET`)
	answers(t, modern, "BATCH +z draft/multiline #ops\r\n"+strings.Repeat("@batch=z PRIVMSG #ops hi\r\n", 101)+"BATCH -z", `FAIL BATCH MULTILINE_MAX_LINES 100`)
	a.Want(`:c$`)

	check.Must(bob.Reply(bob.Ctx, question.ID, ua.Draft{
		Subject: "Plan", Text: strings.NewReader("See this.\n\nOn Monday, Alice wrote:\n> a b\n> c\n"), Attachments: uatest.Attach("plan.pdf", []byte("%PDF")),
	}))(t)
	check.Same(t, "the mail", irctest.Texts(a.Until(`attached`)), []string{"[Plan] See this.", "[attached: plan.pdf]"})

	id = bob.say("ops", strings.Repeat("line\n", 1000))
	check.Equal(t, "the lines of a huge post", len(irctest.Texts(a.Until(fmt.Sprintf("cut short.*ums read %.12s", id)))), 151)
}

func TestALiveTarget(t *testing.T) {
	w := uatest.NewWorld(t)
	check.Must(w.Alice.NewTarget(target.Live, "ops", ua.TargetOptions{}))(t)
	check.Must(w.Bob.Accept(w.Bob.Ctx, check.Must(w.Alice.Invite(w.Alice.Ctx, "ops", target.Rights{}))(t), ""))(t)
	a, b := newBridge(w.Alice).enter(), newBridge(w.Bob).enter()
	a.Send("PRIVMSG #ops :can you hear me?")
	b.Want(`^:alice\|a.example!\S+ PRIVMSG #ops :can you hear me\?$`)
}

func TestAScriptThatReadsNothingIsHeard(t *testing.T) {
	alice, bob := pair(t)
	script := alice.dial()
	script.Send("PASS "+alice.password, "NICK alice", "USER u 0 * :U", "JOIN #ops", "PRIVMSG #ops :the build is green", "QUIT")
	check.OK(t, script.Conn.Close())
	bob.awaitPost("ops", "the build is green")
}

func TestAStrangerWaitsToBeAccepted(t *testing.T) {
	w := uatest.NewStrangers(t)
	a, bob := newBridge(w.Alice).connect(), newBridge(w.Bob)
	bob.say(w.Alice.Addr(), "hello")
	check.Equal(t, "posts that she is shown", len(irctest.Texts(a.Until(`NOTICE alice :A stranger .*ACCEPT bob\|b.example`))), 0)
	a.Send("ACCEPT bob|b.example")
	a.Want(`^:bob\|b.example!\S+ PRIVMSG alice :hello$`)
}

// Every line that comes back is checked by the client, and the connection must last.
func TestRandomCommandsAreAnswered(t *testing.T) {
	alice, _ := pair(t)
	a := alice.enter("batch", "message-tags", "server-time", "echo-message", "draft/multiline")
	verbs := strings.Fields(`ACCEPT AUTHENTICATE AWAY BATCH CAP CHATHISTORY HELP HISTORY INVITE ISON JOIN KICK LEAVE LIST LUSERS MODE MOTD NAMES
		NICK NOTICE PART PASS PONG PRIVMSG STARTTLS TAGMSG TIME TOPIC USER USERHOST VERSION WHO WHOIS @batch=1`)
	words := strings.Fields("#ops #ops #ops # #%zz #%00,# , alice | x|| [unverified] ^_ * 0 5 -1 +1 +org LATEST REQ draft/multiline msgid=x : :a \x01 \xff " +
		strings.Repeat("語", 200) + " #" + strings.Repeat("é", 300))
	random := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		line := verbs[random.IntN(len(verbs))]
		for range random.IntN(5) {
			line += " " + words[random.IntN(len(words))]
		}
		a.Ask(line)
	}
}

func TestALineIsPostedOnceHoweverOftenItsChannelIsNamed(t *testing.T) {
	alice, _ := pair(t)
	a := alice.enter("echo-message")
	lines := a.Ask("PRIVMSG #ops,#OPS,#nowhere,bob|b.example,#ops,bob@b.example :one", "PRIVMSG #Ops :two")
	check.Same(t, "the echoes", irctest.Texts(lines), []string{"one", "one", "two"})
}

func TestARetractionIsToldToThoseWhoSawThePost(t *testing.T) {
	alice, bob := pair(t)
	a := alice.enter()
	id := bob.say("ops", "oops")
	a.Want(`:oops$`)
	bob.awaitPost("ops", "oops")
	late := alice.enter("draft/chathistory")
	check.Must(bob.Retract(bob.Ctx, id))(t)
	a.Want(`^:irc.example NOTICE #ops :What bob\|b.example said at [-0-9]+ [:0-9]+Z has been retracted or deleted.$`)
	bob.say("ops", "after")
	for _, l := range late.Until(`:after$`) {
		check.Equal(t, "a notice in "+l.Raw, l.Command == "NOTICE", false)
	}
}
