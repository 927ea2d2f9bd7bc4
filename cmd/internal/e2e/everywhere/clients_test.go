package everywhere

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"net/smtp"
	"net/textproto"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/ergochat/irc-go/ircmsg"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// chat is an IRC connection. It keeps every line that it has read.
type chat struct {
	*person
	conn  net.Conn
	in    *bufio.Reader
	lines []string
	heard []ircmsg.Message
}

func (p *person) chat() *chat {
	c := &chat{person: p, conn: p.dial(p.irc)}
	c.in = bufio.NewReader(c.conn)
	name, _, _ := strings.Cut(p.address, "@")
	c.say("CAP REQ :message-tags server-time echo-message\r\nPASS %s\r\nNICK %s\r\nUSER u 0 * :u\r\nCAP END", p.password, name)
	c.until("001")
	return c
}

func (c *chat) say(format string, args ...any) {
	check.Must(fmt.Fprintf(c.conn, format+"\r\n", args...))(c.t)
}

// until reads as far as the next line with a command.
func (c *chat) until(command string) {
	c.t.Helper()
	for {
		line, err := c.in.ReadString('\n')
		m, malformed := ircmsg.ParseLine(line)
		if err != nil || malformed != nil {
			c.t.Fatalf("%s waited for %s, and got %q: %v, after %q", c.address, command, line, cmp.Or(err, malformed), c.lines)
		}
		c.lines, c.heard = append(c.lines, line), append(c.heard, m)
		if m.Command == "PING" {
			c.say("PONG :%s", m.Params[0])
		}
		if m.Command == command {
			return
		}
	}
}

// join accepts an invite, as #ops.
func (c *chat) join(invite string) *chat {
	c.say("JOIN #ops %s", strings.TrimSpace(invite))
	c.until("366")
	return c
}

// posts returns what has been said so far.
func (c *chat) posts() (all []threaded) {
	c.say("PING :now")
	c.until("PONG")
	for _, m := range c.heard {
		if m.Command != "PRIVMSG" {
			continue
		}
		tags := m.AllTags()
		name, domain, _ := strings.Cut(m.Nick(), "|")
		text := m.Params[1]
		if _, rest, titled := strings.Cut(text, "] "); titled && text[0] == '[' {
			text = rest
		}
		all = append(all, threaded{tags["msgid"], cmp.Or(tags["+reply"], tags["+draft/reply"]), name + "@" + cmp.Or(domain, c.domain()), text})
	}
	return all
}

// letter is a message from IMAP or NNTP, as Go's own library reads it.
type letter struct {
	mail.Header
	raw, text string
}

func (p *person) parse(raw string) letter {
	m := check.Must(mail.ReadMessage(strings.NewReader(raw)))(p.t)
	if m.Header.Get("Content-Transfer-Encoding") == "quoted-printable" {
		m.Body = quotedprintable.NewReader(m.Body)
	}
	return letter{m.Header, raw, string(check.Must(io.ReadAll(m.Body))(p.t))}
}

func (p *person) addressIn(l letter, field string) string {
	p.t.Helper()
	check.Equal(p.t, field+" fields", len(l.Header[field]), 1)
	return rig.Only(p.t, check.Must(l.AddressList(field))(p.t)).Address
}

// threads goes by References, as newsreaders and most mail clients do.
func (p *person) threads(letters []letter) (all []threaded) {
	for _, l := range letters {
		above := slices.Concat([]string{""}, strings.Fields(l.Get("References")))
		all = append(all, threaded{l.Get("Message-ID"), above[len(above)-1], p.addressIn(l, "From"), l.text})
	}
	return all
}

// folder reads one by IMAP, and returns nothing while there is none.
func (p *person) folder(name string) (all []letter, envelopes []*imap.Envelope) {
	client := imapclient.New(p.dial(p.imap), nil)
	defer client.Close()
	check.OK(p.t, client.Login(p.address, p.password).Wait())
	if _, err := client.Select(name, nil).Wait(); err != nil {
		return nil, nil
	}
	whole := &imap.FetchItemBodySection{Peek: true}
	items := &imap.FetchOptions{Envelope: true, RFC822Size: true, BodyStructure: &imap.FetchItemBodyStructure{}, BodySection: []*imap.FetchItemBodySection{whole}}
	for _, m := range check.Must(client.Fetch(imap.UIDSet{{Start: 1}}, items).Collect())(p.t) {
		if raw := m.FindBodySection(whole); m.Envelope != nil {
			check.Equal(p.t, "RFC822.SIZE", m.RFC822Size, int64(len(raw)))
			all, envelopes = append(all, p.parse(string(raw))), append(envelopes, m.Envelope)
		}
	}
	return all, envelopes
}

func (p *person) awaitFolder(name string, count int) []letter {
	p.t.Helper()
	return await(p.t, p.address+" has the posts in IMAP", count, func() []letter { all, _ := p.folder(name); return all })
}

// answer replies by SMTP, as a mail client would.
func (p *person) answer(l letter, text string) {
	p.t.Helper()
	mail := fmt.Sprintf("From: %s\r\nTo: %s\r\nSubject: Re: %s\r\nIn-Reply-To: %s\r\nReferences: %s %[4]s\r\n\r\n%[6]s\r\n",
		p.address, l.Get("Reply-To"), l.Get("Subject"), l.Get("Message-ID"), l.Get("References"), text)
	check.OK(p.t, smtp.SendMail(p.smtp, smtp.PlainAuth("", p.address, p.password, "127.0.0.1"), p.address, []string{p.addressIn(l, "Reply-To")}, []byte(mail)))
}

// newsreader is an NNTP connection. Its transcript has all that it has read.
type newsreader struct {
	*person
	*textproto.Conn
	transcript strings.Builder
}

func (p *person) newsreader() *newsreader {
	n, conn := &newsreader{person: p}, p.dial(p.nntp)
	n.Conn = textproto.NewConn(struct {
		io.Reader
		io.WriteCloser
	}{io.TeeReader(conn, &n.transcript), conn})
	n.expect(2)
	n.ask(381, "AUTHINFO USER %s", p.address)
	n.ask(281, "AUTHINFO PASS %s", p.password)
	return n
}

func (n *newsreader) expect(code int) {
	n.t.Helper()
	_, _, err := n.ReadCodeLine(code)
	check.OK(n.t, err)
}

func (n *newsreader) ask(code int, format string, args ...any) {
	n.t.Helper()
	check.OK(n.t, n.PrintfLine(format, args...))
	n.expect(code)
}

func (n *newsreader) block(code int, format string, args ...any) []string {
	n.t.Helper()
	n.ask(code, format, args...)
	return check.Must(n.ReadDotLines())(n.t)
}

// articles reads the only group, once it has so many, and holds its overview against them.
func (n *newsreader) articles(count int) (all []letter) {
	n.t.Helper()
	group := strings.Fields(rig.Only(n.t, n.block(215, "LIST")))[0]
	await(n.t, n.address+" has the posts in NNTP", count, func() []string { return n.block(211, "LISTGROUP %s", group) })
	for _, line := range n.block(224, "OVER 1-") {
		fields := strings.Split(line, "\t")
		l := n.parse(strings.Join(n.block(220, "ARTICLE %s", fields[0]), "\r\n") + "\r\n")
		check.Same(n.t, "the overview", fields[1:6], []string{l.Get("Subject"), l.Get("From"), l.Get("Date"), l.Get("Message-ID"), l.Get("References")})
		all = append(all, l)
	}
	return all
}

func (n *newsreader) followUp(l letter, text string) {
	n.t.Helper()
	n.ask(340, "POST")
	n.ask(240, "From: %s\r\nNewsgroups: %s\r\nSubject: %s\r\nReferences: %s %s\r\n\r\n%s\r\n.",
		n.address, l.Get("Newsgroups"), l.Get("Subject"), l.Get("References"), l.Get("Message-ID"), text)
}

// read shows a folder by the command line, once it has so many posts.
func (p *person) read(folder string, count int) (all []threaded) {
	p.t.Helper()
	for _, m := range await(p.t, p.address+" has the posts in ums ls", count, func() []rig.Message { return p.Ls(folder) }) {
		shown := rig.Only(p.t, rig.Decode[struct{ Parent, Text string }](p.t, p.Ums("read", "--json", m.ID)))
		check.Equal(p.t, "it is verified", m.Verified, true)
		all = append(all, threaded{m.ID, shown.Parent, m.From, shown.Text})
	}
	return all
}
