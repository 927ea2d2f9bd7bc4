package bus

import (
	"iter"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire/link"
)

// roster knows who is connected and what they use. A client arrives with its
// TLS hello, claims a key and lane with CONNECT, and is then seated or dropped.
type roster struct {
	// mu guards everything here, every usage, and what a client says it does.
	// Nothing of nats-server or of the Config is called while it is held.
	mu        sync.Mutex
	bySocket  map[net.Addr]*client // by the identity of the socket's remote address
	byID      map[uint64]*client
	byKey     map[keys.Public][]*client
	arrivals  map[netip.Prefix]*usage
	lanes     map[link.Lane]*laneUsage // the map itself is constant
	occupancy int                      // seated clients
	isShut    bool

	arrivalQuota Quota
}

// laneUsage is the use of one lane's [Limits].
type laneUsage struct {
	limits    Limits // constant
	keys      map[keys.Public]*usage
	addresses map[netip.Prefix]*usage
	total     *usage
}

func newRoster(configured map[link.Lane]Limits) *roster {
	r := &roster{
		bySocket: map[net.Addr]*client{},
		byID:     map[uint64]*client{},
		byKey:    map[keys.Public][]*client{},
		arrivals: map[netip.Prefix]*usage{},
		lanes:    map[link.Lane]*laneUsage{},

		arrivalQuota: arrivalQuota,
	}
	for _, lane := range link.Lanes() {
		limits, ok := configured[lane]
		if !ok {
			limits = DefaultLimits(lane)
		}
		r.lanes[lane] = &laneUsage{limits, map[keys.Public]*usage{}, map[netip.Prefix]*usage{}, newUsage(limits.Total)}
	}
	return r
}

// arrive reports whether a socket may go on with its handshake.
func (r *roster) arrive(socket net.Conn, version link.Version) bool {
	remote, ok := socket.RemoteAddr().(*net.TCPAddr)
	if !ok {
		return false
	}
	c := &client{socket: socket, address: addressGroup(remote.AddrPort().Addr()), version: version}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isShut || !r.join(c, usageOf(r.arrivals, c.address, r.arrivalQuota)) {
		return false
	}
	r.bySocket[remote] = c
	return true
}

// claim records who a client says it is, and from then on a kick of that key
// reaches it. It returns nil unless this is the client's first claim.
func (r *roster) claim(remote net.Addr, id uint64, lane link.Lane, key keys.Public) *client {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.bySocket[remote]
	if c == nil || r.byID[id] != nil {
		return nil
	}
	c.id, c.lane, c.key, c.replyPrefix = id, lane, key, link.ReplyPrefix(key, id)
	r.byID[id] = c
	r.byKey[key] = append(r.byKey[key], c)
	return c
}

// seat completes a login, unless the client was kicked since its claim or its
// lane has no room, in which case its socket is closed. One that was doubted
// meanwhile must be admitted again.
func (r *roster) seat(c *client) (seated, again bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.doubted {
		c.doubted = false
		return false, true
	}
	lane := r.lanes[c.lane]
	if r.byID[c.id] != c || !r.join(c,
		usageOf(lane.keys, c.key, lane.limits.PerKey),
		usageOf(lane.addresses, c.address, lane.limits.PerAddress),
		lane.total,
	) {
		r.drop(c)
		return false, false
	}
	c.seated = true
	r.occupancy++
	return true, false
}

// join moves a client into all of these groups, or into none.
func (r *roster) join(c *client, groups ...*usage) bool {
	now := time.Now()
	for _, group := range groups {
		if !group.logins.ready(now) {
			return false
		}
		if group.full() {
			r.dropClosed(maps.Keys(group.members))
		}
		if group.full() && group.quota.Displace {
			r.drop(group.nextOut())
		} else if group.full() {
			return false
		}
	}
	c.leaveGroups()
	c.groups = groups
	for _, group := range groups {
		group.logins.take(now)
		group.members[c] = struct{}{}
	}
	return true
}

// drop cuts a client off and forgets it. Dropping it again does nothing.
func (r *roster) drop(c *client) {
	c.socket.Close()
	c.leaveGroups()
	if c.seated {
		c.seated = false
		r.occupancy--
	}
	delete(r.bySocket, c.socket.RemoteAddr())
	delete(r.byID, c.id)
	r.byKey[c.key] = slices.DeleteFunc(r.byKey[c.key], func(other *client) bool { return other == c })
	if len(r.byKey[c.key]) == 0 {
		delete(r.byKey, c.key)
	}
}

func (r *roster) dropClosed(clients iter.Seq[*client]) {
	for c := range clients {
		if c.closed() {
			r.drop(c)
		}
	}
}

// kick drops every client that has claimed the key.
func (r *roster) kick(key keys.Public) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range slices.Clone(r.byKey[key]) {
		r.drop(c)
	}
}

// kickLanes drops every client that is seated in one of the lanes, and doubts those who
// have claimed one.
func (r *roster) kickLanes(lanes []link.Lane) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.byID {
		if c.doubted = c.doubted || slices.Contains(lanes, c.lane); c.doubted && c.seated {
			r.drop(c)
		}
	}
}

// kickID drops one client.
func (r *roster) kickID(id uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.byID[id]; c != nil {
		r.drop(c)
	}
}

// shut drops every client, and lets no more arrive.
func (r *roster) shut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isShut = true
	for _, c := range r.bySocket {
		r.drop(c)
	}
}

// present reports whether the key has a connection, or had one a moment ago.
func (r *roster) present(key keys.Public) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.byKey[key]) > 0
}

// claimed reports whether a connection has said who it is.
func (r *roster) claimed(id uint64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byID[id] != nil
}

// seated counts the clients that are logged in, or were a moment ago.
func (r *roster) seated() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.occupancy
}

// inLane returns the IDs of those in one lane.
func (r *roster) inLane(lane link.Lane) (ids []uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for c := range r.lanes[lane].total.members {
		ids = append(ids, c.id)
	}
	return ids
}

// sweep forgets closed connections and spent usage, and returns how many
// clients are seated.
func (r *roster) sweep(now time.Time) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dropClosed(maps.Values(r.bySocket))
	forgetSpent(r.arrivals, now)
	for _, lane := range r.lanes {
		forgetSpent(lane.keys, now)
		forgetSpent(lane.addresses, now)
	}
	return r.occupancy
}
