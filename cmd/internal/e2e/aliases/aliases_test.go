// Package aliases tests each form of alias from the command line, against real servers.
package aliases

import (
	"fmt"
	"net/smtp"
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestMain(m *testing.M) { rig.Main(m) }

const help = "help@a.example"

type message struct {
	ID, From, Via, Alias, Subject, Text string
	Verified                            bool
}

// received returns what has come to a user, in the inbox or as a request.
func received(d *rig.Device) (all []message) {
	d.T.Helper()
	for _, folder := range []string{"inbox", "requests"} {
		all = append(all, rig.Decode[message](d.T, d.Ums("ls", folder, "--json"))...)
	}
	return all
}

func has(d *rig.Device, want ...string) {
	d.T.Helper()
	var got []string
	for _, m := range received(d) {
		got = append(got, m.Subject)
	}
	sorted := func(all []string) string { return fmt.Sprintf("%q", slices.Sorted(slices.Values(all))) }
	check.Equal(d.T, "the mail of "+d.Address, sorted(got), sorted(want))
}

type sending struct {
	ID         string
	Deliveries []struct{ To string }
}

func send(d *rig.Device, subject string, to ...string) sending {
	d.T.Helper()
	return rig.Only(d.T, rig.Decode[sending](d.T, d.Ums(append([]string{"send", "--json", "--wait", "-s", subject, "-m", subject}, to...)...)))
}

func fails(d *rig.Device, words string, args ...string) {
	d.T.Helper()
	p := d.Start(args...)
	p.Fails(1, words)
}

func TestOneIsRepointedAndResolvesThroughTheTreeWithItsServerDown(t *testing.T) {
	t.Parallel()
	chain := rig.NewChain(t, "c.example", "b.example", "a.example")
	c, b, a := chain[0], chain[1], chain[2]
	rig.AwaitRing(t, chain...)
	alice, bob, carol := a.AddUser("alice"), b.AddUser("bob"), c.AddUser("carol")
	check.Equal(t, "the result", alice.Ums("alias", "set", "Help", alice.Address), "help@a.example goes to alice@a.example\n")
	send(carol, "first", help)
	m := rig.Only(t, received(alice))
	check.Equal(t, "how it came", m, message{ID: m.ID, From: carol.Address, Alias: help, Subject: "first", Text: "first", Verified: true})
	rig.WantContains(t, alice.Ums("read", m.ID), "Alias:   "+help)

	alice.Ums("alias", "set", "help", bob.Address)
	send(carol, "second", "help+urgent@a.example")
	has(alice, "first")
	rig.WantContains(t, alice.Ums("alias", "ls"), bob.Address)
	rig.WantContains(t, a.Umsd("alias", "ls"), "help@a.example  alice")
	a.WantClean()

	a.Kill()
	send(c.AddUser("dave"), "third", help)
	has(bob, "second", "third")
}

func TestAllGetItOnceAndLoopsAreRefused(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	carol := w.A.AddUser("carol")
	w.Alice.Ums("new", "mailbox", "archive-box")
	carol.Ums("alias", "set", "inner", carol.Address, w.Alice.Address)
	w.Alice.Ums("alias", "set", "help", "inner@a.example", w.Alice.Address, "archive-box")
	rig.WantContains(t, w.Bob.Ums("alias", "show", help), "help@a.example goes to\n  inner@a.example goes to\n    carol@a.example\n    alice@a.example\n  alice@a.example\n  target ")
	check.Equal(t, "the posts", len(send(w.Bob, "to all", help, carol.Address).Deliveries), 3)
	has(carol, "to all")
	has(w.Alice, "to all")
	check.Equal(t, "the target's", rig.Only(t, w.Alice.Ls("archive-box")).Subject, "to all")

	fails(carol, "loop: inner@a.example -> help@a.example -> inner@a.example", "alias", "set", "inner", help)
	fails(carol, "loop: me@a.example -> me@a.example", "alias", "set", "me", "me@a.example")
	fails(carol, "colleague's alias", "alias", "set", "help", carol.Address)

	// A loop can be made while part of it is out of sight.
	w.Bob.Ums("alias", "set", "back", help)
	w.B.Kill()
	carol.Ums("alias", "set", "inner", "back@b.example")
	w.B.Serve()
	fails(w.Bob, "loop: help@a.example -> inner@a.example -> back@b.example -> help@a.example", "send", help, "-m", "round", "--wait")

	carol.Ums("alias", "rm", "inner")
	fails(w.Bob, "removed by its owner", "send", "inner@a.example", "-m", "gone", "--wait")
	w.A.Umsd("alias", "rm", "help")
	check.Equal(t, "what is left", w.A.Umsd("alias", "ls"), "")
	w.A.WantClean()
}

func TestAnyKeepsAThreadAndPassesOverALegThatIsDown(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	customer := w.A.AddUser("customer")
	w.Alice.Ums("alias", "set", "help", "--any", w.Alice.Address, w.Bob.Address)
	// The Message-ID draws the lots, so these threads always go the same ways.
	write := func(id, parent string) string {
		mail := fmt.Sprintf("From: %s\r\nSubject: %s\r\nMessage-ID: <%[2]s@a.example>\r\n", customer.Address, id)
		if parent != "" {
			mail += "In-Reply-To: <" + parent + "@a.example>\r\n"
		}
		output := customer.Feed(strings.NewReader(mail+"\r\nhello\r\n"), "send", help, "--raw", "--wait", "--json").Exits(0)
		return rig.Only(t, rig.Only(t, rig.Decode[sending](t, output)).Deliveries).To
	}
	threads := map[string][]string{}
	for i := 0; i < 20 && (len(threads[w.Alice.Address]) < 1 || len(threads[w.Bob.Address]) < 2); i++ {
		id := fmt.Sprint("thread", i)
		leg := write(id, "")
		threads[leg] = append(threads[leg], id)
	}
	has(w.Alice, threads[w.Alice.Address]...)
	has(w.Bob, threads[w.Bob.Address]...)
	check.Equal(t, "both have some", len(threads), 2)
	for leg, ids := range threads {
		check.Equal(t, "an answer", write(ids[0]+".1", ids[0]), leg)
		check.Equal(t, "an answer to that", write(ids[0]+".2", ids[0]+".1"), leg)
	}

	w.B.Kill()
	moved := threads[w.Bob.Address][1]
	check.Equal(t, "with Bob's server down", write("down", moved), w.Alice.Address)
	w.B.Serve()
	check.Equal(t, "once it is back", write("back", "down"), w.Alice.Address)
}

func TestAModeratorAndAConverterPassMessagesOn(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	mod, robot := w.A.AddUser("mod"), w.B.AddUser("robot")
	w.Alice.Ums("alias", "set", "help", w.Alice.Address, "--via", mod.Address)
	shown := w.Bob.Ums("alias", "show", help)
	rig.WantContains(t, shown, "mod@a.example, a service")
	check.Equal(t, "the sender sees the rest", strings.Contains(shown, w.Alice.Address), false)

	good, bad := send(w.Bob, "good", help).ID, send(w.Bob, "bad", help).ID
	check.Equal(t, "what waits", len(rig.Decode[message](t, mod.Ums("alias", "queue", "--json"))), 2)
	has(w.Alice)
	mod.Ums("alias", "pass", good, "--wait")
	mod.Ums("rm", bad, "--yes")
	check.Equal(t, "what waits", mod.Ums("alias", "queue", "--json"), "")
	check.Equal(t, "how it came", rig.Only(t, received(w.Alice)), message{good, w.Bob.Address, mod.Address, help, "good", "good", true})
	fails(mod, "already", "alias", "pass", good)

	w.Alice.Ums("alias", "set", "help", w.Alice.Address, "--via", mod.Address, "--via", robot.Address)
	mod.Feed(strings.NewReader("edited\n"), "alias", "pass", send(w.Bob, "by hand", help).ID, "--convert", "--wait").Exits(0)
	checker := mod.Start("alias", "serve", "help", "--", rig.Need(t, "grep", "grep"), "-q", "please").Ready()
	converter := robot.Start("alias", "serve", help, "--convert", "--", rig.Need(t, "tr", "coreutils"), "a-z", "A-Z").Ready()
	send(w.Bob, "rude", help)
	send(w.Bob, "please", help)
	rig.Await(t, "both have come", func() bool { return len(received(w.Alice)) == 3 })
	rig.Await(t, "one is turned down", func() bool { return strings.Contains(checker.Stderr.String(), "stays in the queue") })
	checker.Stop()
	converter.Stop()
	for _, m := range received(w.Alice) {
		if text, converted := map[string]string{"by hand": "EDITED", "please": "PLEASE"}[m.Subject]; m.ID != good {
			check.Equal(t, "a conversion", converted && m == message{m.ID, robot.Address, "", help, m.Subject, text, true}, true)
		}
	}
	check.Equal(t, "what waits", rig.Only(t, rig.Decode[message](t, mod.Ums("alias", "queue", "--json"))).Subject, "rude")
}

func TestAMailClientAndADeviceThatOnlySendsReachOne(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	w.Alice.Ums("alias", "set", "help", "--any", w.Alice.Address)
	password, door := strings.TrimSpace(w.Bob.Ums("password", "add", "client")), rig.FreeAddress(t)
	bridge := w.Bob.Start("bridge", "--smtp", door).Ready()
	mail := "From: bob@b.example\r\nTo: help@a.example\r\nSubject: submitted\r\n\r\nhello\r\n"
	check.OK(t, smtp.SendMail(door, smtp.PlainAuth("", w.Bob.Address, password, "127.0.0.1"), w.Bob.Address, []string{help}, []byte(mail)))
	rig.Await(t, "it has come", func() bool { return len(received(w.Alice)) == 1 })
	bridge.Stop()

	script := w.Bob.Another("script")
	script.Ums("join", strings.TrimSpace(w.Bob.Ums("device", "add", "--send-only")), "--name", "script")
	send(script, "from a script", help)
	has(w.Alice, "submitted", "from a script")
}
