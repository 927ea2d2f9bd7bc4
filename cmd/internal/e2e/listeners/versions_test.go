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
	a.Umsd("peer", "add", b.Agent().Link().Link())
	tatest.Operate(b, wire.AddPeer, check.Must(wire.ParsePeerLink(a.Umsd("link")))(t))
	a.Serve()
	alice, bob := a.AddUser("alice"), &rig.Device{T: t, Dir: t.TempDir()}
	bob.Ums("join", b.AddUser("bob").Link())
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

	// A first message has no key to be sealed to, and waits on the device.
	check.Equal(t, "its status", alice.Send("carol@b.example", "-s", "first", "-m", "text").Status, "local")
	rig.WantContains(t, alice.Ums("outbox"), reason)

	stale := bob.Start("sync")
	stale.Fails(1, "upgrade this program\n")

	b.Config.Versions.Oldest = newest
	b.Restart()
	rig.Await(t, "the queue is empty", func() bool {
		a.Umsd("queue", "retry")
		return a.Umsd("queue") == ""
	})
	bob.Ums("sync")
	rig.WantContains(t, bob.Ums("ls", "--all"), "after")
	check.Equal(t, "an upgrade is still asked for", strings.Contains(a.Umsd("peer", "ls"), "upgrade"), false)
}
