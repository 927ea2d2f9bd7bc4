package load

import (
	"math/rand/v2"
	"slices"

	"example.org/ums/cmd/internal/e2e/campaign/ledger"
	"example.org/ums/cmd/internal/e2e/campaign/topology"
)

// Deliver has someone with a device send mail of some size, and returns once
// `ums send --wait` calls it delivered. If that gives up, they send another.
func (l *Load) Deliver(from, to *topology.User, size int) error {
	route := letter(from, to)
	route.Path, route.Titled = "ums send --wait", true
	return l.world.Retry("mail from "+from.Address+" has reached "+to.Address, func() error {
		m := l.book.Plan(route, size)
		m.Record(ledger.InDoubt)
		return commands{from, []string{"--wait"}}.send([]*ledger.Message{m})
	})
}

// Another starts a further load, with a new client for each of those at a site. Each has
// two messages: the first opens its session, and the second waits for [Load.Allow].
func (l *Load) Another(site *topology.Site, chance *rand.Rand) *Load {
	clients := clientsOf(l.world)
	for p, all := range clients {
		clients[p] = slices.DeleteFunc(all, func(c client) bool { return c.site != site })
	}
	other := &Load{world: l.world, book: l.book, senders: plan(clients, l.book, 0, 2, chance), trouble: l.trouble}
	return other.start()
}
