package ta_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The intervals of a server whose timer does its work in a test, and of one
// whose timer plays no part.
const (
	often = 200 * time.Millisecond
	never = time.Hour
)

// mesh is servers that all have one another's links, with a user at each.
type mesh struct {
	users []*user
	links map[[2]int]tatest.Peering
}

func newMesh(t *testing.T, size int, interval time.Duration) mesh {
	t.Parallel()
	m := mesh{links: map[[2]int]tatest.Peering{}}
	for i := range size {
		s := tatest.Start(t, keys.Domain(fmt.Sprintf("%c.example", 'a'+i)), func(c *ta.Config) { c.Reconcile = interval })
		for j, other := range m.users {
			m.links[[2]int{j, i}] = tatest.Connect(other.server, s)
		}
		m.users = append(m.users, join(t, s, "user"))
	}
	return m
}

func (m mesh) link(i, j int) tatest.Peering { return m.links[[2]int{min(i, j), max(i, j)}] }

func (m mesh) carried(i, j int) int64 {
	return m.link(i, j).Forth.Carried() + m.link(i, j).Back.Carried()
}

func (m mesh) heal() {
	for _, link := range m.links {
		link.Heal()
	}
}

// shared makes a target of the first user's, which the others follow.
func (m mesh) shared(routine tism.Routine, lifetime target.Lifetime, mirrors ...keys.Domain) *sample.Target {
	owner := m.users[0]
	owner.t.Helper()
	t := sample.NewTarget(owner.Address.Domain(), routine, lifetime)
	t.Amend(func(terms *target.Terms) { terms.Mirrors = mirrors })
	call(owner.client, wire.Enact, wire.EnactRequest{Charter: t.Charter, Claim: check.Sure(t.Claim(owner.Address))})
	if len(mirrors) > 0 {
		call(owner.client, wire.Proclaim, wire.ProclaimRequest{Charter: t.Charter})
	}
	for _, u := range m.users[1:] {
		u.follow(t)
	}
	return t
}

func (u *user) restart() {
	u.server.Restart()
	u.hangUp()
}

// comesToList waits until the user's server has exactly these items, unprompted.
func (u *user) comesToList(t *sample.Target, want ...target.Item) {
	u.t.Helper()
	wanted := slices.SortedFunc(slices.Values(sample.IDs(want...)), target.EntryID.Compare)
	check.Eventually(u.t, fmt.Sprintf("%s lists %d entries", u.Address.Domain(), len(want)), func() bool {
		ids := check.Sure(u.list(t, wire.Listing{}))
		slices.SortFunc(ids, target.EntryID.Compare)
		return slices.Equal(ids, wanted)
	})
}

func (u *user) comesToHave(m sample.Message, want bool) {
	u.t.Helper()
	check.Eventually(u.t, fmt.Sprintf("%s has the body: %v", u.Address.Domain(), want), func() bool { return hasBody(u.server, m) == want })
}

// comesToKnow waits until the user's server has the target's present policy.
func (u *user) comesToKnow(t *sample.Target) {
	u.t.Helper()
	check.Eventually(u.t, fmt.Sprintf("%s has the policy", u.Address.Domain()), func() bool {
		return slices.ContainsFunc(u.feed(false).Events, func(e wire.Event) bool {
			return e.Charter != nil && e.Charter.Policy.Signature == t.Charter.Policy.Signature
		})
	})
}
