package accounts

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/gateways/irc/irctest"
	"example.org/ums/internal/check"
)

const disabled = "has been disabled"

func postTo(t *testing.T, url string) int {
	response, err := http.Post(url, "text/plain", strings.NewReader("Built."))
	check.OK(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestDisablingShutsADeviceOutAndAsksOwnersToRotate(t *testing.T) {
	w := newWorld(t)
	carol := w.A.AddUser("carol")
	w.Alice.Ums("new", "room", "ops")
	w.Bob.Ums("new", "group", "bob's plans")
	invite(w.Alice, "ops", carol)
	invite(w.Bob, "bob's plans", carol)
	w.Bob.Ums("rotate", "bob's plans")
	rig.Await(t, "carol has the new keys", func() bool { return !strings.Contains(carol.Ums("sync")+carol.Ums("info", "bob's plans"), "rotating") })
	carol.Ums("new", "room", "den")
	invite(carol, "den", w.Alice)
	carol.Ums("new", "mailbox", "builds")
	hook, link := strings.TrimSpace(carol.Ums("hook", "add", "builds", "--label", "ci")), strings.TrimSpace(carol.Ums("device", "add"))
	carol.Ums("password", "add", "mail")
	bridge := carol.Start("bridge", "--imap", rig.FreeAddress(t), "--smtp", rig.FreeAddress(t)).Ready()
	w.B.Stop()

	w.A.Start("user", "disable", "carol").Fails(0, "They own 1 target that others use")
	bridge.Fails(1, disabled)
	carol.Start("sync").Fails(1, disabled)
	carol.Another("phone").Start("join", link).Fails(1, disabled)
	carol.Another("found").Feed(strings.NewReader(carol.Phrase), "recover", w.A.Umsd("link"), "--user", carol.Address).Fails(1, disabled)
	check.Equal(t, "her webhook", postTo(t, hook), http.StatusForbidden)
	rig.WantContains(t, w.A.Umsd("user", "ls"), "disabled")
	w.Alice.Send(carol.Address, "-s", "kept", "-m", "For later.", "--wait")

	// The request outlasts a crash of one server and an outage of the other, and comes once.
	w.A.Umsd("user", "disable", "carol")
	w.A.Kill()
	w.B.Serve()
	w.serve()
	for owner, command := range map[*rig.Device]string{w.Alice: "ums kick ops carol@a.example", w.Bob: `ums kick 'bob'\''s plans' carol@a.example`} {
		rig.Await(t, owner.Address+" is asked", func() bool { return len(owner.Ls()) > 0 })
		request := rig.Only(t, owner.Ls())
		check.Equal(t, "it is verified and new", request.Verified && !request.Seen, true)
		rig.WantContains(t, owner.Ums("read", request.ID), command)
	}
	w.Alice.Ums("kick", "ops", carol.Address)

	w.A.Umsd("user", "enable", "carol")
	check.Same(t, "her mail", subjects(carol.Ls()), []string{"kept"})
	check.Equal(t, "her webhook works", postTo(t, hook)/100, 2)
	rig.Only(t, w.Bob.Recovered().Ls())
	w.A.WantClean()
	w.B.WantClean()
}

func TestDisablingEndsAndRefusesEveryHostedLogin(t *testing.T) {
	w := newWorld(t)
	password := w.A.Umsd("user", "add", "carol", "--hosted")
	logIn := func() (clients []client, answers []string) {
		imap, smtp, nntp := dial(t, w.doors["imap"]), dial(t, w.doors["smtp"]), dial(t, w.doors["nntp"])
		smtp.ask("EHLO client.example", "250 ")
		nntp.ask("AUTHINFO USER carol", "381")
		return []client{imap, smtp, nntp}, []string{
			imap.ask("a LOGIN carol "+password, "a "),
			smtp.ask("AUTH PLAIN "+base64.StdEncoding.EncodeToString([]byte("\x00carol\x00"+password)), ""),
			nntp.ask("AUTHINFO PASS "+password, ""),
		}
	}
	wantIn := func(answers []string) {
		for i, start := range []string{"a OK", "235", "281"} {
			rig.WantContains(t, answers[i], start)
		}
	}
	clients, answers := logIn()
	wantIn(answers)
	chat := irctest.Dial(t, w.doors["irc"]).LogIn("carol", password)

	w.A.Umsd("user", "disable", "carol")
	for _, c := range clients {
		c.ends()
	}
	chat.Ended()
	_, answers = logIn()
	for _, answer := range answers {
		rig.WantContains(t, answer, disabled)
	}
	chat = irctest.Dial(t, w.doors["irc"])
	chat.Send("PASS "+password, "NICK carol", "USER carol 0 * :carol")
	chat.Want(disabled)
	rig.WantContains(t, dial(t, w.doors["imap"]).ask("a LOGIN carol guess", "a "), "wrong name or password")

	w.A.Umsd("user", "enable", "carol")
	_, answers = logIn()
	wantIn(answers)
}
