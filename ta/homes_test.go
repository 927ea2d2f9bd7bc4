package ta_test

import (
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// federation starts servers that all have each other's links, with a user at each.
func federation(t *testing.T, domains ...keys.Domain) []*user {
	t.Parallel()
	var users []*user
	for _, domain := range domains {
		s := tatest.Start(t, domain)
		for _, other := range users {
			tatest.Connect(s, other.server)
		}
		users = append(users, join(t, s, "user"))
	}
	return users
}

func (u *user) domain() keys.Domain { return u.Address.Domain() }

// homedAt is a change for Amend.
func homedAt(quorum int, homes ...*user) func(*target.Terms) {
	return func(terms *target.Terms) {
		terms.Home, terms.Mirrors, terms.Quorum = homes[0].domain(), nil, quorum
		for _, mirror := range homes[1:] {
			terms.Mirrors = append(terms.Mirrors, mirror.domain())
		}
	}
}

// amend changes a target's policy, and waits until all its homes have that.
func (u *user) amend(t *sample.Target, change func(*target.Terms)) {
	u.t.Helper()
	charter := t.Amend(change)
	check.Eventually(u.t, "the homes have the policy", func() bool {
		have := call(u.client, wire.Proclaim, wire.ProclaimRequest{Charter: *charter})
		return !slices.ContainsFunc(charter.Policy.Homes(), func(home keys.Domain) bool { return !slices.Contains(have, home) })
	})
}

// mirrored returns how much the user's server keeps as a home for another's.
func (u *user) mirrored(sponsor *user) int64 {
	for _, peer := range tatest.Operate(u.server, wire.Peers, "") {
		if peer.Domain == sponsor.domain() {
			return peer.Mirrored
		}
	}
	return 0
}

func (u *user) isHomeOf(t *sample.Target) bool {
	charter, err := wire.Describe.Call(u.t.Context(), u, wire.Place{Target: t.ID, Home: u.domain()})
	return err == nil && slices.Contains(charter.Policy.Homes(), u.domain())
}

func TestAHomeNeedsItsOperatorsConsent(t *testing.T) {
	alice, bob, _ := pair(t)
	tatest.Operate(bob.server, wire.Allow, wire.Allowance{Domain: alice.domain()})
	room := alice.newTarget(tism.Keep)
	_, err := wire.Proclaim.Call(t.Context(), alice, wire.ProclaimRequest{Charter: *room.Amend(homedAt(1, alice, bob))})
	sample.Equal(t, "the refusal says what to do", err != nil && strings.Contains(err.Error(), "umsd peer add --mirror"), true)
	sample.Equal(t, "a home without consent", bob.isHomeOf(room), false)

	alice.server.Restart()
	tatest.Operate(bob.server, wire.Allow, wire.Allowance{Domain: alice.domain(), Bytes: 1 << 20})
	check.Eventually(t, "it is a home", func() bool { return bob.isHomeOf(room) })
	sample.Equal(t, "charged to the peer", bob.mirrored(alice) > 0, true)
}

func TestOnlyAKeeperMakesAnotherAHome(t *testing.T) {
	alice, bob, _ := pair(t)
	room := alice.newTarget(tism.Keep)
	outsider := newImpostor(t, bob.server, "c.example")
	refused(outsider.client, wire.Denied, wire.Proclaim, wire.ProclaimRequest{Charter: *room.Amend(homedAt(1, alice, bob))})

	// A user cannot spend their server's allowance on a target that it does not keep.
	unknown := sample.NewTarget(alice.domain(), tism.Keep, forever)
	refused(alice.client, wire.Denied, wire.Proclaim, wire.ProclaimRequest{Charter: *unknown.Amend(homedAt(1, alice, bob))})

	// The owner's server shows the owner's claim when it is no home itself.
	alice.amend(room, homedAt(1, bob))
	sample.Equal(t, "a home", bob.isHomeOf(room), true)
}

func TestNoPeerChangesThePolicyOfAMailbox(t *testing.T) {
	alice := alone(t)
	box, stranger := alice.newTarget(tism.Keep), newImpostor(t, alice.server, "c.example")
	refused(stranger.client, wire.Denied, wire.Proclaim, wire.ProclaimRequest{Charter: *box.Amend(sample.Destroy)})
	refused(join(t, alice.server, "carol").client, wire.Denied, wire.Proclaim, wire.ProclaimRequest{Charter: box.Charter})
	alice.post(box)
}
