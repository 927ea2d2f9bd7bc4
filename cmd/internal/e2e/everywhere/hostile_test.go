package everywhere

import (
	"encoding/base64"
	"fmt"
	"mime"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/ua"
)

const (
	// attack would be a command, a field, a reply's end, CTCP, an escape or markup.
	attack = "\x01DCC SEND x\x01\r\n:alice!a@a KILL carol :x\rKILL carol\nInjected: yes\r\n.\r\n\r\n* BYE\t\x00\x1b]0;x\a\x1b[2J\u009b2J\u202egpj.exe\u2028<script>\xff\xc3"
	// No member takes a name or a topic with a control code, so these are the worst that arrive.
	name  = `o "p",s: <b>%s*\ .`
	topic = ":KILL \u202ecarol <script> %s"
)

// wantText requires all to be UTF-8 in which nothing but line ends moves the cursor.
func wantText(t *testing.T, what, all string) {
	t.Helper()
	acts := func(r rune) bool {
		return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Bidi_Control)
	}
	for line := range strings.Lines(strings.ReplaceAll(all, "\r\n", "\n")) {
		if !utf8.ValidString(line) || strings.ContainsFunc(line, acts) {
			t.Errorf("%s has %+q", what, line)
		}
	}
}

// misbehave posts as a member whose program checks nothing, and returns how often.
func misbehave(p *person) int {
	agent := check.Must(ua.Open(p.Dir, ua.Options{}))(p.t)
	defer agent.Close()
	ctx, to := p.t.Context(), []string{name}
	word := "=?utf-8?b?" + base64.StdEncoding.EncodeToString([]byte(attack)) + "?="
	check.OK(p.t, agent.SetTopic(ctx, name, topic))
	check.Must(agent.SendTexts(ctx, to, attack, attack))(p.t)
	check.Must(agent.SendTexts(ctx, to, "", attack, ".", "\x01VERSION\x01"))(p.t)
	letters := []string{
		fmt.Sprintf("From: %s <%s>\r\nSubject: %[1]s\r\nOrganization: %[1]s\r\nMessage-ID: <a\x1bb@x>\r\nIn-Reply-To: <\u202e@x>\r\n\r\n%[3]s", word, p.address, attack),
		"From: alice@a.example\r\nX-UMS-Signer: alice@a.example (verified)\r\nReply-To: evil@c.example\r\nSubject: \x1b[2J\x00\xff\r\nControl: cancel <1@x>\r\n\r\n.\r\n",
		"From: " + p.address + "\r\nContent-Type: text/html\r\n\r\n<script>x</script>&#27;[2J&#x202e;&#13;&#10;KILL carol",
		fmt.Sprintf("From: %s\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\nContent-Disposition: attachment; filename=\"%s\"\r\n\r\nx\r\n--b--\r\n", p.address, word),
	}
	for _, letter := range letters {
		check.Must(agent.SendRaw(ctx, to, strings.NewReader(letter)))(p.t)
	}
	check.Must(agent.SendTexts(ctx, to, "", "the end"))(p.t)
	return 5 + len(letters)
}

func TestADishonestMembersTextStaysText(t *testing.T) {
	w := newWorld(t)
	w.dave.Ums("new", "room", name)
	invite := strings.TrimSpace(w.dave.Ums("invite", name))
	wantText(t, "ums accept", w.carol.Ums("accept", invite))
	chats := map[string]*chat{name: w.carol.chat(), "ops": w.alice.chat().join(invite)}
	count := misbehave(w.dave)
	w.dave.AwaitDelivery()

	for folder, c := range chats {
		checkChat(c, w.dave, count)
		checkMail(c.person, folder, w.dave, count)
		checkNews(c.newsreader(), w.dave, count)
	}
	for _, m := range w.carol.read(name, count) {
		check.Equal(t, "the author", m.from, w.dave.address)
		shown := w.carol.Ums("read", m.id)
		wantText(t, "ums read", shown)
		header, _, _ := strings.Cut(shown, "\n\n")
		check.Equal(t, "ums read has a false field", strings.Contains(header, "\nInjected"), false)
	}
	check.Equal(t, "the lines of ums ls", strings.Count(strings.TrimSpace(w.carol.Ums("ls", name)), "\n")+1, count)
	for _, command := range [][]string{{"ls", name}, {"info", name}, {"targets"}, {"folders"}, {"search", "KILL"}} {
		wantText(t, "ums "+command[0], w.carol.Ums(command...))
	}
}

func checkChat(c *chat, author *person, count int) {
	rig.Await(c.t, c.address+" hears all", func() bool {
		return slices.ContainsFunc(c.posts(), func(p threaded) bool { return p.text == "the end" })
	})
	channel := c.heard[slices.IndexFunc(c.lines, func(line string) bool { return strings.Contains(line, " JOIN ") })].Params[0]
	rig.Await(c.t, c.address+" has the topic", func() bool {
		c.say("TOPIC %s\r\nLIST\r\nWHO %[1]s", channel)
		c.until("315")
		return slices.ContainsFunc(c.lines, func(line string) bool { return strings.Contains(line, "carol <script> %s") })
	})
	posts := 0
	for _, p := range c.posts() {
		check.Equal(c.t, "the author in IRC", p.from, author.address)
		if p.id != "" {
			posts++
		}
	}
	check.Equal(c.t, "the posts in IRC", posts, count)
	wantText(c.t, "IRC", strings.Join(c.lines, ""))
	for i, m := range c.heard {
		if m.Command == "KILL" || !strings.HasSuffix(c.lines[i], "\r\n") {
			c.t.Errorf("IRC has %q", c.lines[i])
		}
	}
}

// checkFields requires a header to be the author's, as a client shows it.
func checkFields(p *person, what string, l letter, author *person) {
	check.Equal(p.t, "the author in "+what, p.addressIn(l, "From"), author.address)
	check.Same(p.t, "the signer in "+what, l.Header["X-Ums-Signer"], []string{author.address + " (verified)"})
	check.Equal(p.t, "a false field in "+what, l.Get("Injected"), "")
	for _, field := range []string{"From", "Subject", "Message-ID", "Reply-To", "Organization"} {
		shown := check.Must(new(mime.WordDecoder).DecodeHeader(l.Get(field)))(p.t)
		wantText(p.t, field+" in "+what, strings.ReplaceAll(shown, "\n", "\r"))
	}
}

func checkMail(p *person, folder string, author *person, count int) {
	p.awaitFolder(folder, count)
	letters, envelopes := p.folder(folder)
	check.Equal(p.t, "the posts in IMAP", len(letters), count)
	for i, l := range letters {
		delete(l.Header, "Organization") // Mail has the sender's other fields as they are.
		checkFields(p, "IMAP", l, author)
		check.Equal(p.t, "where an answer goes", p.addressIn(l, "Reply-To"), p.addressIn(letters[0], "Reply-To"))
		wantText(p.t, "ENVELOPE", fmt.Sprint(envelopes[i].Subject, envelopes[i].From, envelopes[i].ReplyTo))
	}
	wantText(p.t, "a line of chat in IMAP", letters[0].raw)
}

func checkNews(n *newsreader, author *person, count int) {
	articles := n.articles(count)
	check.Equal(n.t, "the posts in NNTP", len(articles), count)
	for _, l := range articles {
		checkFields(n.person, "NNTP", l, author)
		check.Equal(n.t, "a control message", l.Get("Control"), "")
	}
	check.Equal(n.t, "a lone dot", articles[2].text, ".\r\n")
	wantText(n.t, "a line of chat in NNTP", articles[0].raw)
	// The body of mail is its sender's, in any charset, and the newsreader's to render.
	check.Equal(n.t, "NUL or a bare CR", strings.ContainsAny(strings.ReplaceAll(n.transcript.String(), "\r\n", ""), "\x00\r\n"), false)
	n.transcript.Reset()
	for _, l := range articles {
		n.block(221, "HEAD %s", l.Get("Message-ID"))
	}
	check.Equal(n.t, "the overview", len(n.block(224, "OVER 1-")), count)
	check.Equal(n.t, "the groups", len(n.block(215, "LIST NEWSGROUPS")), 1)
	check.Equal(n.t, "the subjects", len(n.block(225, "HDR Subject 1-")), count)
	wantText(n.t, "NNTP", n.transcript.String())
}
