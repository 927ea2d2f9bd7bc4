package door

import (
	"net"
	"sync"

	"example.org/ums/internal/crowd"
)

// perAccount bounds the connections that are logged in to one account.
const perAccount = 512

// house has the connections of all doors, each in a room by what it has shown of
// itself. A full room puts out one of its own, so no crowd in one reaches another.
type house struct {
	mu sync.Mutex // guards the rooms, and callers
	// callers goes by the identity of the remote address, which passes unchanged
	// through TLS and every library.
	callers                                   map[net.Addr]*caller
	strangers, busy, users, carried, departed room
}

// room is a crowd whose parties are sources, or else accounts.
type room struct {
	crowd.Crowd[*caller, string]
	name string
	size int
}

// process is the house of this program, whose doors share its memory and its files.
var process = newHouse(crowd.Files())

func newHouse(files int) *house {
	h := &house{
		callers:   map[net.Addr]*caller{},
		strangers: room{name: "strangers", size: min(2048, files/8)},
		busy:      room{name: "senders and web requests", size: min(512, files/16)},
		users:     room{name: "users", size: min(8192, files/4)},
		departed:  room{size: min(256, files/32)},
	}
	h.carried = room{name: "clients of the leader", size: h.strangers.size + h.busy.size + h.users.size}
	return h
}

// LoggedIn says that the client at an address has opened an account. Here and below,
// the address must be the very one that a door's connection gave; others are ignored.
func LoggedIn(client net.Addr, account string) { process.move(client, &process.users, account) }

// Busy says that a client with no account has begun what it came for, such as
// handing over a message. Idle strangers can then no longer take its place.
func Busy(client net.Addr) { process.move(client, &process.busy, Source(client).String()) }

// Carried says that a client is served by another machine, whose rooms then decide
// who makes way.
func Carried(client net.Addr) { process.move(client, &process.carried, Source(client).String()) }

func (h *house) enter(c *caller) {
	h.mu.Lock()
	h.callers[c.RemoteAddr()] = c
	h.mu.Unlock()
	h.move(c.RemoteAddr(), &h.strangers, Source(c.RemoteAddr()).String())
}

func (h *house) move(client net.Addr, to *room, party string) {
	dismissed, overdue := h.seat(client, to, party)
	if dismissed != nil {
		dismissed.dismiss(to.name)
	}
	if overdue != nil {
		overdue.Close()
	}
}

// seat returns whoever has made way, and whoever then has no more time to say goodbye.
func (h *house) seat(client net.Addr, to *room, party string) (dismissed, overdue *caller) {
	h.mu.Lock()
	defer h.mu.Unlock()
	c := h.callers[client]
	if c == nil || c.room == to || c.room == &h.departed {
		return nil, nil
	}
	c.goTo(to, party)
	if to == &h.users {
		dismissed, _ = to.ThinParty(party, perAccount)
	}
	if dismissed == nil {
		dismissed, _ = to.Thin(to.size)
	}
	if dismissed != nil {
		dismissed.goTo(&h.departed, "")
		overdue, _ = h.departed.Thin(h.departed.size)
	}
	return dismissed, overdue
}

func (c *caller) goTo(to *room, party string) {
	if c.room != nil {
		c.room.Leave(c)
	}
	c.room = to
	to.Join(c, party)
}

func (h *house) leave(c *caller) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.callers[c.RemoteAddr()] == c {
		c.room.Leave(c)
		c.door.open.Add(-1)
		delete(h.callers, c.RemoteAddr())
	}
}
