package ta_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/discover"
	"example.org/ums/ta/discover/discovertest"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
)

// online starts a server that uses a stub internet, and has a user join it.
// The server is in the DNS only once it is published.
func online(t *testing.T, internet *discovertest.Internet, address keys.Address) *user {
	s := tatest.Start(t, address.Domain(), func(c *ta.Config) { c.Discover, c.Discovery = true, internet.Config() })
	return join(t, s, address.Name())
}

func (u *user) publish(internet *discovertest.Internet) {
	internet.Publish(u.Address.Domain(), u.server.Agent().Web())
}

// strangers starts two published servers that have no links.
func strangers(t *testing.T) (alice, bob *user, internet *discovertest.Internet) {
	t.Parallel()
	internet = discovertest.Start(t)
	alice, bob = online(t, internet, "alice@a.example"), online(t, internet, "bob@b.example")
	alice.publish(internet)
	bob.publish(internet)
	return alice, bob, internet
}

// pastLookupGap is long enough for a domain to be looked up again.
const pastLookupGap = 10 * time.Second

func TestServersFindEachOtherByDNS(t *testing.T) {
	alice, bob, _ := strangers(t)
	card := call(alice.client, wire.Card, bob.Address)
	sample.Equal(t, "the card", card.Verify(bob.Address), nil)
	bob.has(alice.post(bob.Inbox))
	alice.has(bob.post(alice.Inbox))
	issuers := call(bob.client, wire.Issuers, []keys.Domain{"a.example", "none.example"})
	sample.Equal(t, "a known issuer", fmt.Sprint(issuers[0]), fmt.Sprint(wire.Issuer{Keys: []keys.Public{alice.config.ServerKey}}))
	sample.Equal(t, "keys of an unknown one", len(issuers[1].Keys), 0)
	refused(alice.client, wire.NoAgent, wire.Card, "carol@none.example")
}

func TestALinkBeatsDNS(t *testing.T) {
	alice, bob, internet := strangers(t)
	hijacker := online(t, internet, "bob@b.example")
	hijacker.publish(internet)
	tatest.Connect(alice.server, bob.server)
	alice.server.Advance(2 * time.Hour)
	bob.server.Advance(2 * time.Hour)
	refused(hijacker.client, wire.Unavailable, wire.Card, alice.Address)
	bob.has(alice.post(bob.Inbox))
	sample.Equal(t, "keys of b.example", len(call(alice.client, wire.Issuers, []keys.Domain{"b.example"})[0].Keys), 1)
}

func TestAFailedLookUpWaits(t *testing.T) {
	alice, bob, internet := strangers(t)
	internet.Break("b.example")
	refused(alice.client, wire.Unavailable, wire.Card, bob.Address)
	item := alice.send(bob.Inbox)
	alice.await(item, wire.Queued, wire.Unavailable)
	bob.publish(internet)
	alice.server.Advance(pastLookupGap)
	alice.await(item, wire.Delivered, "")
}

func TestAnAgentOnceFoundIsNotLostToDNS(t *testing.T) {
	alice, bob, internet := strangers(t)
	alice.post(bob.Inbox)
	internet.Withdraw("b.example")
	alice.server.Advance(2 * time.Hour)
	alice.server.Restart()
	alice.hangUp()
	sample.Equal(t, "the card", call(alice.client, wire.Card, bob.Address).Address, bob.Address)
}

func TestAKeyChangeIsFollowedAndTheOldKeyKept(t *testing.T) {
	for name, meet := range map[string]func(alice, successor *user){
		"when it is dialled": func(alice, successor *user) { alice.post(successor.Inbox) },
		"when it says hello": func(alice, successor *user) { successor.post(alice.Inbox) },
	} {
		t.Run(name, func(t *testing.T) {
			alice, bob, internet := strangers(t)
			alice.post(bob.Inbox)
			bob.server.Stop()
			successor := online(t, internet, bob.Address)
			successor.publish(internet)
			alice.server.Advance(pastLookupGap)
			meet(alice, successor)
			known := call(alice.client, wire.Issuers, []keys.Domain{"b.example"})[0].Keys
			sample.Equal(t, "both keys", slices.Equal(known, []keys.Public{bob.config.ServerKey, successor.config.ServerKey}), true)
		})
	}
}

func TestNobodyCanClaimAnothersDomain(t *testing.T) {
	alice, _, _ := strangers(t)
	pretender := newGuest(t, alice.server)
	for domain, kind := range map[keys.Domain]wire.Kind{
		"b.example": wire.Denied, "a.example": wire.Denied, "none.example": wire.NoAgent, "not a domain": wire.Invalid,
	} {
		refused(pretender, kind, wire.Hello, wire.HelloRequest{Domain: domain})
	}
	sample.Equal(t, "it is refused as a peer", pretender.in(link.Peer).loginRefused(), true)
}

func TestNoDomainCanClaimAnothersKey(t *testing.T) {
	alice, bob, internet := strangers(t)
	first, his := bob.post(alice.Inbox), bob.server.Agent().Link()
	internet.Publish("c.example", discover.Handler(discover.Record{Domain: "c.example", Key: his.Key, Endpoints: his.Endpoints}))
	refused(alice.client, wire.Denied, wire.Card, "bob@c.example")
	tatest.Operate(alice.server, wire.BlockPeer, "c.example")
	alice.has(first, bob.post(alice.Inbox))
}

func TestAPrivateAddressFromDNSIsNotDialled(t *testing.T) {
	alice, bob, internet := strangers(t)
	// She learns a loopback endpoint of b.example while that is still allowed.
	call(alice.client, wire.Issuers, []keys.Domain{"b.example"})
	check.Eventually(t, "b.example is known", func() bool { return len(tatest.Operate(alice.server, wire.Peers, "")) == 1 })
	var visited atomic.Bool
	internet.Publish("c.example", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visited.Store(true) }))
	alice.server.Config.Discovery.Allow = nil
	alice.server.Restart()
	alice.hangUp()
	for _, address := range []keys.Address{bob.Address, "carol@c.example"} {
		_, err := wire.Card.Call(t.Context(), alice, address)
		if sample.KindOf(err) != wire.Unavailable || !strings.Contains(err.Error(), discover.ErrNotPublic.Error()) {
			t.Errorf("the card of %s: got %v", address, err)
		}
	}
	sample.Equal(t, "the site was visited", visited.Load(), false)
}
