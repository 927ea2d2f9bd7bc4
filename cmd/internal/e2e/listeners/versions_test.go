package listeners

import (
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
)

// b.example runs in the test, where it can be given versions that no release has.
func TestMailWaitsForAnUpgrade(t *testing.T) {
	a, b := rig.NewServer(t, "a.example"), tatest.Start(t, "b.example")
	a.Umsd("peer", "add", b.Agent().Link().String())
	tatest.Operate(b, wire.AddPeer, check.Must(wire.ParsePeerLink(a.Umsd("link")))(t))
	a.Serve()
	alice, bob := a.AddUser("alice"), &rig.Device{T: t, Dir: t.TempDir()}
	bob.Ums("join", b.AddUser("bob").String())
	alice.Send("bob@b.example", "-s", "before", "-m", "text", "--wait")

	newest := link.Spoken().Newest
	b.Config.Versions = link.Versions{Oldest: newest + 1, Newest: newest + 2}
	b.Restart()
	alice.Send("bob@b.example", "-s", "after", "-m", "text")
	const reason = "the operator of a.example must upgrade umsd"
	rig.Await(t, "the queue gives the reason", func() bool {
		a.Umsd("queue", "retry")
		return strings.Contains(a.Umsd("queue"), reason)
	})
	rig.WantContains(t, a.Umsd("peer", "ls"), "none shared: upgrade a.example")
	t.Log(a.Umsd("queue"), a.Umsd("peer", "ls"))

	// A first message has no key to be sealed to, and waits on the device.
	carol := b.AddUser("carol")
	first := alice.Start("send", "carol@b.example", "-s", "first", "-m", "text")
	<-first.Exited
	t.Log(first.Command.ProcessState, &first.Stdout, &first.Stderr)
	rig.WantContains(t, alice.Ums("outbox"), reason)

	stale := bob.Start("sync")
	<-stale.Exited
	t.Log(stale.Command.ProcessState, &stale.Stderr)
	rig.WantContains(t, stale.Stderr.String(), "upgrade this program")

	b.Config.Versions.Oldest = newest
	b.Restart()
	(&rig.Device{T: t, Dir: t.TempDir()}).Ums("join", carol.String())
	rig.Await(t, "the queue is empty", func() bool {
		a.Umsd("queue", "retry")
		return a.Umsd("queue") == ""
	})
	rig.WantContains(t, bob.Ums("ls", "requests"), "after")
	check.Equal(t, "an upgrade is still asked for", strings.Contains(a.Umsd("peer", "ls"), "upgrade"), false)
}
