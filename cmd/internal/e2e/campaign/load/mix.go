package load

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"example.org/ums/cmd/internal/e2e/campaign/ledger"
	"example.org/ums/cmd/internal/e2e/campaign/topology"
)

// path is one way into ums.
type path struct {
	name string
	// share is how many of 1,000 messages take it.
	share int
	// batch is the most that are sent before any answer is read.
	batch int
	// repeats is how often a message is sent again, where the protocol makes that harmless.
	repeats int
	// ifDeferred is set if that is so only after SMTP's "try again".
	ifDeferred bool
	// mail is set if a message has a subject, and may be long.
	mail bool
}

var (
	byLines         = path{name: "ums send --lines", batch: 256} // It has all the rest.
	bySend          = path{name: "ums send", share: 2, batch: 1, mail: true}
	byBridgedSubmit = path{name: "SMTP at a bridge", share: 3, batch: 1, repeats: 5, ifDeferred: true, mail: true}
	byHostedSubmit  = path{name: "SMTP, hosted", share: 3, batch: 1, repeats: 5, ifDeferred: true, mail: true}
	byMX            = path{name: "SMTP at the MX", share: 7, batch: 1, mail: true}
	byIRC           = path{name: "IRC", share: 5, batch: 32}
	byNNTP          = path{name: "NNTP POST", share: 2, batch: 1, repeats: 5, mail: true}
	byAppend        = path{name: "IMAP APPEND", share: 3, batch: 1, mail: true}
)

// leastEach is how many messages a sender has, however small the campaign.
const leastEach = 12

// stranger writes from the internet.
const stranger = "sam@outside.example"

// size chooses the length of a text: mostly a line, and for some mail a few
// pages, or several chunks.
func (p path) size(chance *rand.Rand) int {
	switch luck := chance.IntN(100); {
	case p.mail && luck < 3:
		return 70_000 + chance.IntN(600_000)
	case p.mail && luck < 10:
		return 1000 + chance.IntN(20_000)
	}
	return 30 + chance.IntN(ledger.Width-30)
}

// client is a sender whose messages are yet to be planned.
type client struct {
	who    fmt.Stringer
	site   *topology.Site
	open   func() (session, error)
	routes []*ledger.Route
}

// plan deals the messages out to the paths, and those of a path to its clients, who each
// get no fewer than least.
func plan(clients map[path][]client, book *ledger.Ledger, messages, least int, chance *rand.Rand) (senders []*sender) {
	for _, p := range []path{bySend, byBridgedSubmit, byHostedSubmit, byMX, byIRC, byNNTP, byAppend, byLines} {
		count, all := messages*p.share/1000, clients[p]
		if p == byLines {
			count = messages - book.Len()
		}
		for i, c := range all {
			s := &sender{path: p, name: fmt.Sprintf("%s for %s", p.name, c.who), open: c.open, phase: chance.Float64(), wake: make(chan struct{}, 1)}
			for _, route := range c.routes {
				route.Path, route.Titled = p.name, p.mail
			}
			for range max(least, (count+i)/len(all)) {
				s.messages = append(s.messages, book.Plan(c.routes[chance.IntN(len(c.routes))], p.size(chance)))
			}
			senders = append(senders, s)
		}
	}
	return senders
}

func clientsOf(w *topology.World) map[path][]client {
	all := map[path][]client{}
	add := func(p path, u *topology.User, routes []*ledger.Route, open func() (session, error)) {
		for _, route := range routes {
			// A bridge echoes a line, and saves to a folder, without its server.
			if u.Habit != topology.Bridged || p != byIRC && p != byAppend {
				route.Keeper = u.Site.Domain
			}
		}
		all[p] = append(all[p], client{u, u.Site, open, routes})
	}
	for _, u := range w.UsersOf(topology.Terminal) {
		add(bySend, u, letters(w, u), func() (session, error) { return commands{user: u}, nil })
		// Two such commands on one profile would each open all that arrives.
		routes := posts(w, u, "room", "group")
		route := routes[slices.IndexFunc(routes, func(r *ledger.Route) bool { return r.Places[0].User != u.Address })] // one that another owns
		add(byLines, u, []*ledger.Route{route}, func() (session, error) { return openLines(u, route.To) })
	}
	for _, u := range w.UsersOf(topology.Bridged, topology.Hosted) {
		submit := map[topology.Habit]path{topology.Bridged: byBridgedSubmit, topology.Hosted: byHostedSubmit}[u.Habit]
		add(submit, u, letters(w, u), func() (session, error) { return openSubmission(w, u) })
		add(byIRC, u, posts(w, u, "room"), func() (session, error) { return openChat(u) })
		add(byNNTP, u, posts(w, u, "group"), func() (session, error) { return openNews(w, u) })
		kept := &ledger.Route{From: u.Address, To: topology.Kept, Places: []ledger.Place{{User: u.Address, Folder: topology.Kept}}}
		add(byAppend, u, []*ledger.Route{kept}, func() (session, error) { return openFolders(u) })
	}
	for _, s := range w.Sites {
		var routes []*ledger.Route
		for _, u := range w.Users {
			if u.Site == s {
				routes = append(routes, &ledger.Route{From: stranger, To: u.Address, Keeper: s.Domain, Places: []ledger.Place{{User: u.Address, Folder: ledger.Inbox}}})
			}
		}
		all[byMX] = append(all[byMX], client{s, s, func() (session, error) { return openSMTP(w, s.MX) }, routes})
	}
	return all
}

// letters returns the routes of a user's mail to everyone else.
func letters(w *topology.World, from *topology.User) (routes []*ledger.Route) {
	for _, to := range w.Users {
		if to != from {
			routes = append(routes, letter(from, to))
		}
	}
	return routes
}

func letter(from, to *topology.User) *ledger.Route {
	return &ledger.Route{From: from.Address, To: to.Address, Signed: true, Places: []ledger.Place{
		{User: to.Address, Folder: ledger.Inbox}, {User: from.Address, Folder: ledger.Sent},
	}}
}

// posts returns the routes into a user's targets of some kinds.
func posts(w *topology.World, from *topology.User, kinds ...string) (routes []*ledger.Route) {
	for _, target := range w.Targets {
		if slices.Contains(kinds, target.Kind) && slices.Contains(target.Members, from) {
			route := &ledger.Route{From: from.Address, To: target.Name, Signed: true, Shared: true}
			for _, member := range target.Members {
				route.Places = append(route.Places, ledger.Place{User: member.Address, Folder: target.Name})
			}
			routes = append(routes, route)
		}
	}
	return routes
}
