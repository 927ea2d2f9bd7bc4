package ta_test

import (
	"fmt"
	"testing"

	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
)

func share(s *tatest.Server, name keys.Name, members ...keys.Name) {
	tatest.Operate(s, wire.Share, wire.Shared{Alias: wire.Alias{Name: name}, Members: members})
}

func TestExpansion(t *testing.T) {
	alice, bob, _ := pair(t)
	a := alice.server
	join(t, a, "carol")
	a.AddUser("dan")
	tatest.Operate(a, wire.AddDomain, "more.example")
	share(a, "support", "carol", "alice", "dan")
	share(a, "sales", "dan")
	for _, asker := range []*user{alice, bob} {
		sample.Equal(t, "support", fmt.Sprint(call(asker.client, wire.Expand, "support@a.example")), "[alice@a.example carol@a.example]")
		sample.Equal(t, "postmaster", fmt.Sprint(call(asker.client, wire.Expand, "postmaster@a.example")), "[alice@a.example]")
		refused(asker.client, wire.Unavailable, wire.Expand, "sales@a.example")
		refused(asker.client, wire.Invalid, wire.Expand, "support+tag@a.example")
		for _, address := range []keys.Address{"carol@a.example", "dan@a.example", "nobody@a.example"} {
			refused(asker.client, wire.NotFound, wire.Expand, address)
		}
	}

	// A look-up would give no-agent.
	sample.Equal(t, "at a further domain", fmt.Sprint(call(alice.client, wire.Expand, "carol@more.example")), "[carol@a.example]")
	refused(alice.client, wire.NotFound, wire.Expand, "nobody@more.example")
	refused(alice.client, wire.NotFound, wire.Card, "carol@more.example")
	refused(newImpostor(t, a, "c.example").client, wire.Denied, wire.Expand, "postmaster@b.example")
	tatest.Operate(a, wire.RemoveDomain, "more.example")
	refused(alice.client, wire.NoAgent, wire.Expand, "carol@more.example")
}

func TestSharedAddressesComeInPages(t *testing.T) {
	alice := alone(t)
	const count = 40
	for n := range count {
		share(alice.server, keys.Name(fmt.Sprint("list", n)), "alice")
	}
	first := tatest.Operate(alice.server, wire.Shares, wire.Alias{})
	rest := tatest.Operate(alice.server, wire.Shares, first[len(first)-1].Alias)
	sample.Equal(t, "all, in two pages", len(rest) > 0 && len(first)+len(rest) == count, true)
}
