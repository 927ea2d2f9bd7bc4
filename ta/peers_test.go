package ta_test

import (
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
)

func TestALinkOnOneSideWaitsForTheOther(t *testing.T) {
	alice := alone(t)
	bob := join(t, tatest.Start(t, "b.example"), "bob")
	refused(alice.client, wire.NoAgent, wire.Card, bob.Address)
	alice.server.Trust(bob.server)
	// That b.example knows no a.example does not mean that it has no agent.
	refused(alice.client, wire.Unavailable, wire.Card, bob.Address)
	item := alice.send(bob.Inbox)
	reason := alice.await(item, wire.Queued, wire.Unavailable).Reason
	sample.Equal(t, "the reason says what to do", strings.Contains(reason.Message, "umsd peer add"), true)
	bob.server.Trust(alice.server)
	alice.await(item, wire.Delivered, "")
}

func TestABlockStopsTrafficBothWays(t *testing.T) {
	alice, bob, _ := pair(t)
	first := alice.post(bob.Inbox)
	bob.post(alice.Inbox)
	tatest.Operate(bob.server, wire.BlockPeer, "a.example")

	bob.await(bob.send(alice.Inbox), wire.Failed, wire.Denied)
	refused(bob.client, wire.Denied, wire.Card, alice.Address)
	held := alice.send(bob.Inbox)
	alice.await(held, wire.Queued, wire.Unavailable)
	bob.has(first)
	bob.server.Trust(alice.server)
	alice.await(held, wire.Delivered, "")
}

func TestARemovedPeerIsCutOffAndItsKeyKept(t *testing.T) {
	alice := alone(t)
	peer := newImpostor(t, alice.server, "b.example")
	live := check.Sure(peer.connect())
	issuer := func() wire.Issuer { return call(alice.client, wire.Issuers, []keys.Domain{peer.domain})[0] }
	sample.Equal(t, "near while linked", issuer().Near, true)
	tatest.Operate(alice.server, wire.RemovePeer, peer.domain)

	check.Eventually(t, "its connection is cut", func() bool { return signalled(live.Done()) })
	sample.Equal(t, "a new login is refused", peer.loginRefused(), true)
	refused(peer.in(link.Guest), wire.NoAgent, wire.Hello, wire.HelloRequest{Domain: peer.domain})
	sample.Equal(t, "near afterwards", issuer().Near, false)
	sample.Equal(t, "its key", issuer().Keys[0], peer.key())
}

func TestANewLinkReplacesAPeersKey(t *testing.T) {
	alice := alone(t)
	old := newImpostor(t, alice.server, "b.example")
	call(old.client, wire.Card, alice.Address)
	call(newImpostor(t, alice.server, "b.example").client, wire.Card, alice.Address)
	refused(old.client, wire.Unavailable, wire.Card, alice.Address)
	refused(old.in(link.Guest), wire.Denied, wire.Hello, wire.HelloRequest{Domain: "b.example"})
}
