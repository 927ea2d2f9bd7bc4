package everywhere

import (
	"fmt"
	"net/smtp"
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// notice returns the text of the answer to a command.
func (c *chat) notice(command string) string {
	c.posts()
	c.say("%s", command)
	c.until("NOTICE")
	return c.heard[len(c.heard)-1].Params[1]
}

func TestQuestionsAreReadAndAnsweredInEveryClient(t *testing.T) {
	t.Parallel()
	a, b := rig.NewServer(t, "a.example"), rig.NewServer(t, "b.example")
	a.Befriend(b)
	hosted, bridged := staff(t, b, "bob", "dave")
	a.Serve("--parent", b.Domain)
	a.AwaitParent(b)
	asker := a.AddUser("alice")
	chats := []*chat{hosted.chat(), bridged.chat()}
	for _, c := range chats {
		rig.WantContains(t, c.notice(`ABOUT ADD topic in ("bees", "honey")`), "You take questions")
	}
	asking := asker.Start("ask", `topic = "bees"`, "-m", "When do I split a hive?", "--follow")
	var want []string
	for i, c := range chats {
		// A hosted account that only chats has to collect as well, so IRC is asked first.
		heard := await(t, c.address+" hears the question", 1, c.posts)[0]
		rig.WantContains(t, heard.text, "When do I split a hive?")
		want = append(want, fmt.Sprint("By chat ", i))
		c.say("@+reply=%s PRIVMSG %s :%s", heard.id, strings.Replace(heard.from, "@", "|", 1), want[len(want)-1])
	}
	await(t, "alice has the answers by chat", len(want), func() []rig.Message { return asker.Ls() })
	asking.Stop()

	// What SMTP confirms while the way is down arrives later, with no further word from its author.
	a.Kill()
	for i, c := range chats {
		question := rig.Only(t, c.awaitFolder("INBOX", 1))
		to := c.addressIn(question, "From")
		want = append(want, fmt.Sprintf("By mail %d\n\n> When?", i))
		mail := fmt.Sprintf("From: %s\r\nTo: %s\r\nSubject: Re: Question\r\nIn-Reply-To: %s\r\n\r\nBy mail %d\r\n\r\n"+
			"On 1/1/27 10:00, Anonymous wrote:\r\n> When?\r\n\r\n-- \r\n%[1]s\r\n", c.address, to, question.Get("Message-ID"), i)
		check.OK(t, smtp.SendMail(c.smtp, smtp.PlainAuth("", c.address, c.password, "127.0.0.1"), c.address, []string{to}, []byte(mail)))
		id, _, _ := strings.Cut(c.notice("ABOUT LS"), ":")
		rig.WantContains(t, c.notice("ABOUT RM "+id), "Removed the offer")
		c.conn.Close()
	}
	a.Serve("--parent", b.Domain)
	var got []string
	for _, m := range await(t, "alice has the answers by mail", len(want), func() []rig.Message { return asker.Ls() }) {
		got = append(got, strings.TrimSpace(rig.Only(t, rig.Decode[struct{ Text string }](t, asker.Ums("read", "--json", m.ID))).Text))
	}
	slices.Sort(got)
	check.Same(t, "the answers", got, want)
}
