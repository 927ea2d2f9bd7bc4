package accounts

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/gateways/irc/irctest"
	"example.org/ums/internal/check"
)

func (w *world) handOver(name, to string) string {
	w.t.Helper()
	return w.A.Feed(strings.NewReader(w.A.Phrase), "user", "handover", name, "--to", to).Exits(0)
}

func TestAnHeirKeepsAHostedLeaversMailAndRooms(t *testing.T) {
	w := newWorld(t)
	password := w.A.Umsd("user", "add", "zebedee", "--hosted")
	const leaver = "zebedee@a.example"
	file := rig.RandomFile(t, "plan.bin", 300<<10)
	w.Bob.Send(leaver, "-s", "plan", "-m", "See the file.", "-a", file, "--wait")
	imap := dial(t, w.doors["imap"])
	imap.ask("a LOGIN zebedee "+password, "a OK")
	imap.ask("b CREATE Clients/Acme", "b OK")
	imap.ask("c CREATE Empty", "c OK")
	const old = "From: dave@d.example\r\nSubject: contract\r\n\r\nSigned.\r\n"
	imap.ask(fmt.Sprintf("d APPEND Clients/Acme (\\Seen \\Flagged) {%d+}\r\n%s", len(old), old), "d OK")

	// Bob is in a room that has been rotated, and alice has never heard of him or his server.
	chat, dave := irctest.Dial(t, w.doors["irc"]).LogIn("zebedee", password), w.A.AddUser("dave")
	chat.Ask("JOIN #plans +private", "JOIN #ops +org", "PRIVMSG #plans :early", "INVITE bob@b.example #plans", "INVITE dave #plans")
	for _, member := range []*rig.Device{w.Bob, dave} {
		rig.Await(t, "the invite has come", func() bool { return len(member.Ls()) > 0 })
		member.Ums("accept", member.Ls()[0].ID)
		chat.Want(`^:` + strings.Split(member.Address, "@")[0] + `\S* JOIN #plans`)
	}
	chat.Send("KICK #plans dave")
	chat.Want(` KICK #plans dave`)
	w.Bob.Send("plans", "-m", "late", "--wait")

	w.A.Umsd("user", "disable", "zebedee")
	w.Bob.Send(leaver, "-s", "since", "-m", "Are you there?", "--wait")
	w.A.Feed(strings.NewReader(w.B.Phrase), "user", "handover", "zebedee", "--to", "alice").Fails(1, "not the organisation's recovery phrase")
	w.A.Start("user", "handover", "zebedee", "--to", "nobody").Fails(1, "no user nobody")
	w.A.Umsd("user", "quota", "alice", "64KiB")
	w.A.Feed(strings.NewReader(w.A.Phrase), "user", "handover", "zebedee", "--to", "alice").Fails(1, "run this again")
	w.A.Umsd("user", "quota", "alice", "1GiB")
	first := w.handOver("zebedee", "alice")
	rig.WantContains(t, first, "alice@a.example now owns plans")
	t.Log(first)
	rig.WantContains(t, w.handOver("zebedee", "alice"), "copied 0 messages")
	w.A.WantClean()
	w.A.Start("user", "rm", "zebedee", "--yes").Fails(0, "has come since a handover")
	w.A.Umsd("address", "add", "zebedee", "--to", "alice")
	check.Is(t, "the account's files", check.Err(os.Stat(filepath.Join(w.A.Dir, "hosted", "zebedee"))), os.ErrNotExist)

	sync := w.Alice.Start("sync")
	sync.Exits(0)
	check.Equal(t, "the heir's warnings", sync.Stderr.String(), "")
	for _, alice := range []*rig.Device{w.Alice, w.Alice.Recovered()} {
		inbox := alice.Ls("zebedee/inbox")
		check.Same(t, "the leaver's inbox", subjects(inbox), []string{"plan", "since"})
		alice.WantAttachment(inbox[slices.IndexFunc(inbox, func(m rig.Message) bool { return m.Subject == "plan" })].ID, file)
		contract := rig.Only(t, alice.Ls("zebedee/Clients/Acme"))
		check.Equal(t, "the flags", fmt.Sprint(contract.Seen, len(contract.Flags)), "true 2")
		rig.WantContains(t, alice.Ums("folders"), "zebedee/Empty")
		check.Equal(t, "the room's past", len(alice.Ls("plans")), 2)
	}
	info := w.Alice.Ums("info", "plans")
	rig.WantContains(t, info, w.Bob.Address)
	check.Equal(t, "the leaver or the kicked member is in it", strings.Contains(info, leaver) || strings.Contains(info, dave.Address), false)
	w.Bob.Send("plans", "-m", "after", "--wait")
	check.Equal(t, "the room's posts", len(w.Alice.Ls("plans")), 3)
	w.Alice.Ums("kick", "plans", w.Bob.Address)
	dave.Ums("accept", "ops")
	w.A.AddUser("erin").Send(leaver, "-s", "from a stranger", "-m", "hello", "--wait")
	// No server may lead the mail of someone who knew the leaver's key to another person.
	for _, reason := range []string{"may have been removed", "ums contact unseal"} {
		dave.Start("send", leaver, "-m", "hello", "--wait").Fails(1, reason)
	}
	dave.Ums("contact", "unseal", leaver)
	dave.Send(leaver, "-s", "from a contact", "-m", "hello", "--wait")
	check.Same(t, "further mail", subjects(w.Alice.Ls()), []string{"from a contact", "from a stranger"})
	w.A.WantClean()
	w.A.Stop()
	check.Same(t, "the tables that name the leaver", tablesNaming(t, w.A, "zebedee"), []string{"shares"})
}
