package imap_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ua"
)

func TestExpungeWaitsForItsTurn(t *testing.T) {
	b := newBridge(t)
	c := b.client("SELECT INBOX")
	c.fill("INBOX", "one", "two", "three")
	other := b.client("SELECT INBOX")
	c.check(`STORE 1,2 +FLAGS.SILENT (\Deleted)`)
	c.check("UID EXPUNGE 2:3", "* 2 EXPUNGE")

	other.check("FETCH 2:3 UID", "* 2 FETCH (UID 2)", "* 3 FETCH (UID 3)", `* 1 FETCH (UID 1 FLAGS (\Deleted))`)
	other.check("FETCH 2:3 BODY.PEEK[TEXT]", "* 3 FETCH (BODY[TEXT] {13}\r\nAbout three\r\n)", "NO [EXPUNGEISSUED] …")
	other.check("SEARCH ALL", "* SEARCH 1 3", "OK [EXPUNGEISSUED] …")
	other.check(`STORE 2:3 +FLAGS.SILENT (\Seen)`)
	other.check("COPY 1:3 Trash", "NO [EXPUNGEISSUED] …")
	other.check("UID FETCH 2:3 FLAGS", `* 3 FETCH (UID 3 FLAGS (\Seen))`, "* 2 EXPUNGE")

	c.check("CLOSE")
	other.check("NOOP", "* 1 EXPUNGE")
	other.check("UID FETCH 9:* UID", "* 1 FETCH (UID 3)")
}

func TestRecentGoesToOneSession(t *testing.T) {
	b := newBridge(t)
	c := b.client()
	c.fill("INBOX", "one")
	b.client("EXAMINE INBOX").check("FETCH 1 FLAGS", `* 1 FETCH (FLAGS (\Recent))`)
	c.check("STATUS INBOX (RECENT)", "* STATUS INBOX (RECENT 1)")
	first, second := b.client("SELECT INBOX"), b.client("SELECT INBOX")
	c.check("STATUS INBOX (RECENT)", "* STATUS INBOX (RECENT 0)")
	c.fill("INBOX", "two")
	second.check("NOOP", "* 2 EXISTS", "* 1 RECENT")
	first.check("NOOP", "* 2 EXISTS", "* 1 RECENT")
	first.check("SEARCH RECENT", "* SEARCH 1")
	second.check("SEARCH NEW", "* SEARCH 2")

	modern := b.client("ENABLE IMAP4rev2", "SELECT INBOX")
	modern.check("APPEND INBOX "+literal(mail("three")), "* 3 EXISTS", "OK [APPENDUID … 3] …")
	modern.check("FETCH 3 FLAGS", "* 3 FETCH (FLAGS ())")
	b.restart()
	b.client().check("STATUS INBOX (RECENT)", "* STATUS INBOX (RECENT 0)")
}

func TestFlags(t *testing.T) {
	b := newBridge(t)
	b.client("SELECT INBOX").fill("INBOX", "one", "two")
	c, reader := b.client("SELECT INBOX"), b.client("EXAMINE INBOX")
	c.check("STORE 1 FLAGS (Work)", `* FLAGS (… Work)`, `* OK [PERMANENTFLAGS (… Work \*)] …`, "* 1 FETCH (UID 1 FLAGS (Work))")
	reader.check("FETCH 1 FLAGS", `* FLAGS (… Work)`, "* 1 FETCH (FLAGS (Work))")
	c.check("SEARCH KEYWORD work", "* SEARCH 1")
	c.check("STORE 1 -FLAGS WORK", "* 1 FETCH (UID 1 FLAGS ())")
	c.check(`STORE 1 +FLAGS \Odd`, "NO [CANNOT] …")

	reader.check("FETCH 2 BODY[TEXT]<0.5>", "* 2 FETCH (BODY[TEXT]<0> {5}\r\nAbout)", "* 1 FETCH (UID 1 FLAGS ())")
	for _, command := range []string{`STORE 1 +FLAGS \Seen`, "EXPUNGE", "MOVE 1 Trash"} {
		reader.check(command, "NO [READ-ONLY] …")
	}
	c.check("FETCH 2 BODY[TEXT]<0.5>", "* 2 FETCH (FLAGS (\\Seen) BODY[TEXT]<0> {5}\r\nAbout)")
	c.check(`STORE 1 +FLAGS.SILENT \Deleted`)
	reader.check("CHECK", `* 1 FETCH (UID 1 FLAGS (\Deleted))`, `* 2 FETCH (UID 2 FLAGS (\Seen))`)
	reader.do("CLOSE")
	c.check("NOOP")
}

func TestMailNotYetShown(t *testing.T) {
	b := newBridge(t)
	c, other := b.client("EXAMINE INBOX", "SELECT INBOX"), b.client()
	other.fill("INBOX", "one")
	c.check(`UID STORE 1 +FLAGS \Seen`, "* 1 EXISTS", "* 1 RECENT", `* 1 FETCH (UID 1 FLAGS (\Seen \Recent))`)
	other.fill("INBOX", "two")
	c.check(`UID STORE 1:* +FLAGS.SILENT \Deleted`, "* 2 EXISTS", "* 2 RECENT")
	c.check("UID SEARCH DELETED", "* SEARCH 1")
}

func TestCopyAndMove(t *testing.T) {
	c := newBridge(t).client("ENABLE IMAP4rev2", "SELECT INBOX")
	c.do(`APPEND INBOX (\Flagged) " 7-Feb-1994 21:52:25 -0800" ` + literal(mail("one")))
	c.fill("INBOX", "two", "three")
	c.check("COPY 1,3 Archive", "OK [COPYUID … 1,3 1:2] …")
	c.check("UID COPY 7 Archive", "OK COPY completed")
	c.check("COPY 1 Nowhere", "NO [TRYCREATE] …")
	c.check("UID MOVE 1:2 Archive", "* OK [COPYUID … 1:2 3:4] …", "* 2 EXPUNGE", "* 1 EXPUNGE")
	c.check("UID MOVE 1 Archive")
	c.do("SELECT Archive", "STORE 1 FLAGS ()")
	c.check("FETCH 1,3 (FLAGS INTERNALDATE)",
		`* 1 FETCH (FLAGS () INTERNALDATE " 7-Feb-1994 21:52:25 -0800")`, `* 3 FETCH (FLAGS (\Flagged) INTERNALDATE " 7-Feb-1994 21:52:25 -0800")`)
}

func TestIdleHearsOfMailAndOfOtherDevices(t *testing.T) {
	b := newBridge(t)
	c := b.client("ENABLE IMAP4rev2", "SELECT INBOX")
	c.say("a IDLE")
	c.hear("+ …")
	bob := join(t, b.home, b.home.AddUser("bob"))
	check.Must(bob.Send(t.Context(), ua.Draft{To: []string{"alice@a.example"}, Subject: "Lunch", Text: strings.NewReader("At noon")}))(t)
	c.hear("* 1 EXISTS")
	phone := b.another().client("SELECT INBOX", `STORE 1 +FLAGS \Deleted`)
	c.hear(`* 1 FETCH (UID 1 FLAGS (\Deleted))`)
	phone.do("EXPUNGE")
	c.hear("* 1 EXPUNGE")
	c.say("DONE")
	c.hear("a OK …")
}

func TestTwoDevicesAgreeAndNumbersLast(t *testing.T) {
	b := newBridge(t)
	phone := b.another()
	c := b.client("CREATE Work", "SUBSCRIBE Work", "SELECT Work")
	c.fill("Work", "one", "two", "three")
	c.do(`STORE 1 FLAGS \Deleted`, `STORE 3 FLAGS (\Answered $Label1)`, "EXPUNGE", "CLOSE")
	const contents = "FETCH 1:* (FLAGS INTERNALDATE RFC822.SIZE BODY.PEEK[])"
	questions := []string{contents, "UID SEARCH ALL", "STATUS Work (UIDVALIDITY UIDNEXT)", `LSUB "" W*`}
	answers := func(b *bridge) (all []string) {
		c := b.client("ENABLE IMAP4rev2", "EXAMINE Work")
		for _, question := range questions {
			all = append(all, strings.Join(c.do(question), "\n"))
		}
		return all
	}
	before := answers(b)
	if there := answers(phone); there[0] != before[0] || there[3] != before[3] || !strings.Contains(there[0], "$Label1") {
		t.Errorf("the other device has %q, and this one %q", there, before)
	}
	if b.restart(); !slices.Equal(answers(b), before) {
		t.Errorf("after a restart: %q, and before it: %q", answers(b), before)
	}
}

// picture is what a client has made of the responses that it has heard.
type picture struct{ uids, flags []string }

var news = regexp.MustCompile(`^\* (\d+) (EXISTS|EXPUNGE|FETCH)(?: \(UID (\d+) FLAGS \((.*)\)\))?$`)

func (p *picture) note(t *testing.T, command string, heard []string) {
	for _, line := range heard {
		found, n := news.FindStringSubmatch(line), 0
		if found == nil {
			continue
		}
		check.Must(fmt.Sscan(found[1], &n))(t)
		switch {
		case found[2] == "EXISTS" && n >= len(p.uids):
			p.flags, p.uids = append(p.flags, make([]string, n-len(p.uids))...), append(p.uids, make([]string, n-len(p.uids))...)
		case found[2] == "EXPUNGE" && n <= len(p.uids) && !strings.HasPrefix(command, "FETCH") && !strings.HasPrefix(command, "STORE"):
			p.uids, p.flags = slices.Delete(p.uids, n-1, n), slices.Delete(p.flags, n-1, n)
		case found[2] == "FETCH" && n <= len(p.uids) && (p.uids[n-1] == "" || p.uids[n-1] == found[3]):
			p.uids[n-1], p.flags[n-1] = found[3], found[4]
		default:
			t.Fatalf("%q for %q does not fit %q", line, command, p.uids)
		}
	}
}

// However sessions interleave, what each is told adds up to the folder.
func TestManySessions(t *testing.T) {
	b := newBridge(t)
	const sessions, steps = 6, 25
	clients, pictures := make([]*client, sessions), make([]picture, sessions)
	for i := range clients {
		clients[i] = b.client("ENABLE IMAP4rev2", "SELECT INBOX")
	}
	t.Run("at once", func(t *testing.T) {
		for i, c := range clients {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				c, p, random := &client{t, c.Conn, c.lines}, &pictures[i], rand.New(rand.NewPCG(1, uint64(i)))
				for range steps {
					n, flag := 1+random.IntN(len(p.uids)+1), []string{`\Seen`, `\Deleted`, "k"}[random.IntN(3)]
					command := []string{
						"APPEND INBOX " + literal(mail("any")), "APPEND INBOX (k) " + literal(mail("any")), "EXPUNGE", "FETCH 1:* (UID FLAGS)",
						fmt.Sprintf("STORE %d +FLAGS %s", n, flag), fmt.Sprintf("STORE %d:* -FLAGS %s", n, flag), fmt.Sprintf("MOVE %d INBOX", n),
					}[random.IntN(7)]
					p.note(t, command, c.ask(command))
				}
			})
		}
	})
	var truth picture
	fresh := b.client("ENABLE IMAP4rev2")
	for _, command := range []string{"SELECT INBOX", "FETCH 1:* (UID FLAGS)"} {
		truth.note(t, command, fresh.do(command))
	}
	for i, c := range clients {
		p := &pictures[i]
		p.note(t, "NOOP", c.do("NOOP"))
		if len(p.uids) != len(truth.uids) || len(p.uids) == 0 {
			t.Fatalf("session %d has %q, want %q", i, p.uids, truth.uids)
		}
		for n, uid := range p.uids {
			if uid != "" && (uid != truth.uids[n] || p.flags[n] != truth.flags[n]) {
				t.Errorf("session %d has %q, want %q", i, *p, truth)
			}
		}
	}
}
