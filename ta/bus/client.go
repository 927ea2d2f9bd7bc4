package bus

import (
	"net"
	"net/netip"
	"sync"
	"syscall"

	"example.org/ums/keys"
	"example.org/ums/ta/wire/link"
)

// client is one connection, from its TLS hello until the roster drops it.
type client struct {
	socket  net.Conn
	address netip.Prefix
	version link.Version

	// Set at login, under the roster's mutex, and constant afterwards.
	id          uint64
	lane        link.Lane
	key         keys.Public
	replyPrefix string

	// Guarded by the roster's mutex.
	groups  []*usage // its address's arrivals; once seated, key, address and lane
	seated  bool
	doubted bool // its admission may be out of date
	debt    debt // for its own requests that were turned away

	replying sync.Mutex // held while a large reply waits its turn; guards backlog
	backlog  int        // at least what nats-server holds of large replies
}

// closed reports whether either nats-server or the roster has closed the
// socket. nats-server announces no such thing to its host, and asking the
// socket needs neither a goroutine nor a system call.
func (c *client) closed() bool {
	raw, err := c.socket.(syscall.Conn).SyscallConn()
	return err != nil || raw.Control(func(uintptr) {}) != nil
}

// addressGroup returns the addresses that one party is likely to hold along
// with this one.
func addressGroup(ip netip.Addr) netip.Prefix {
	ip = ip.Unmap()
	group, _ := ip.Prefix(min(ip.BitLen(), 64))
	return group
}

func (c *client) leaveGroups() {
	for _, group := range c.groups {
		delete(group.members, c)
	}
	c.groups = nil
}
