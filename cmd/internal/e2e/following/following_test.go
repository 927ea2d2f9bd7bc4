package following

import (
	"errors"
	"fmt"
	"net/smtp"
	"net/textproto"
	"os"
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/ta/discover/discovertest"
)

func TestMain(m *testing.M) { rig.Main(m) }

const before, after = "alice@a.example", "ally@c.example"

func await(d *rig.Device, folder string, want ...string) (all []rig.Message) {
	d.T.Helper()
	rig.Await(d.T, folder+" has everything", func() bool { all = d.Ls(folder); return len(all) >= len(want) })
	var got []string
	for _, m := range all {
		got = append(got, m.Subject)
	}
	check.Same(d.T, folder, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
	return all
}

func TestContactsMembersAndStrangersFollowWithTheOldServerGone(t *testing.T) {
	t.Parallel()
	tree := rig.NewChain(t, "b.example", "c.example", "a.example")
	b, c, a := tree[0], tree[1], tree[2]
	rig.Await(t, "the ends of the tree know each other", func() bool {
		return strings.Contains(b.Umsd("peer", "ls"), "a.example") && strings.Contains(a.Umsd("peer", "ls"), "b.example")
	})
	alice, bob := a.AddUser("alice"), b.AddUser("bob")
	bob.Send(before, "-s", "hi", "-m", "Hi.", "--wait")
	hello := alice.Send(bob.Address, "-s", "hello", "-m", "Hello.", "--wait")
	bob.Ums("new", "room", "den")
	alice.Ums("accept", strings.TrimSpace(bob.Ums("invite", "den")))

	alice.Ums("move", c.Umsd("user", "add", "ally"), "--yes")
	rig.Await(t, "Bob has heard", func() bool { return strings.Contains(bob.Ums("contact", "ls"), after) })
	check.Equal(t, "his contacts", strings.Count(bob.Ums("contact", "ls", "--json"), "\n"), 1)
	a.Stop()

	reply := bob.Start("reply", hello.ID, "-m", "Yes.", "--wait")
	rig.WantContains(t, reply.Exits(0)+reply.Stderr.String(), after)
	alice.Send(bob.Address, "-s", "moved", "-m", "I have.", "--wait")
	for _, m := range await(bob, "inbox", "hello", "moved") {
		check.Equal(t, "verified: "+m.Subject, m.Verified, true)
	}
	check.Equal(t, "what is in requests", len(bob.Ls("requests")), 0)
	b.AddUser("dave").Send(before, "-s", "stranger", "-m", "Hello.", "--wait")
	await(alice, "inbox", "hi", "Re: hello", "stranger")

	rig.Await(t, "she has one seat", func() bool {
		info := bob.Ums("info", "den")
		return strings.Contains(info, after) && !strings.Contains(info, before)
	})
	bob.Ums("rotate", "den")
	bob.Send("den", "-s", "new keys", "-m", "Hello.", "--wait")
	await(alice, "den", "new keys")
	bob.Ums("kick", "den", before)
	check.Equal(t, "she is a member", strings.Contains(bob.Ums("info", "den"), after), false)
	c.WantClean()
}

func TestInternetMailArrivesThroughoutAMove(t *testing.T) {
	t.Parallel()
	a, c, mx := rig.NewServer(t, "a.example"), rig.NewServer(t, "c.example"), rig.FreeAddress(t)
	internet := discovertest.Start(t)
	internet.Add("x.example MX 10 mx.x.example", "mx.x.example A 127.0.0.1", `x.example TXT "v=spf1 ip4:127.0.0.1 -all"`)
	a.UseStub(internet)
	a.Serve("--mx", mx)
	c.Serve()
	a.Befriend(c)
	alice, amy := a.AddUser("alice"), a.AddUser("amy")
	a.Umsd("address", "add", "help", "--to", "alice,amy")

	const secret = "the pelican flies at midnight"
	var hers, shared []string
	// try is an SMTP server that keeps a message until it gets 250.
	try := func(to string, lines int) bool {
		subject := fmt.Sprint("number ", len(hers))
		client := check.Must(smtp.Dial(mx))(t)
		defer client.Close()
		err := errors.Join(client.Hello("mx.x.example"), client.Mail("carol@x.example"))
		if err == nil {
			err = client.Rcpt(to)
		}
		if err == nil {
			w := check.Must(client.Data())(t)
			fmt.Fprintf(w, "From: carol@x.example\r\nSubject: %s\r\n\r\n%s", subject, strings.Repeat(secret+"\r\n", lines))
			err = w.Close()
		}
		if refusal, ok := errors.AsType[*textproto.Error](err); ok && refusal.Code/100 == 4 {
			return false
		}
		check.OK(t, err)
		if hers = append(hers, subject); to != before {
			shared = append(shared, subject)
		}
		return true
	}
	post := func(to string, lines int) { rig.Await(t, "the mail is taken", func() bool { return try(to, lines) }) }

	post(before, 1)
	move := alice.Start("move", c.Umsd("user", "add", "ally"), "--yes")
	for i := 0; i < 10 && move.Running(); i++ {
		post(before, 1)
		post("help@a.example", 1)
	}
	move.Exits(0)
	c.Kill()
	check.Equal(t, "mail is taken while her server is down", try(before, 1), false)
	c.Serve()
	post("help@a.example", 1)
	post(before, 20000)
	// What got 250 needs the old server no more, and outlasts a crash of the new.
	await(amy, "inbox", shared...)
	a.Kill()
	c.Kill()
	c.Serve()
	all := await(alice, "inbox", hers...)
	check.Equal(t, "the large one", strings.Count(alice.Ums("read", all[len(all)-1].ID), secret), 20000)
	for _, dir := range []string{a.Dir, a.Tmp, c.Dir} {
		for path, info := range rig.FilesIn(dir) {
			if content, _ := os.ReadFile(path); info.Mode().IsRegular() && rig.Leaks(content, secret) {
				t.Errorf("%s has the text", path)
			}
		}
	}
}
