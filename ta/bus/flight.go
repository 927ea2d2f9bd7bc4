package bus

import (
	"slices"
	"time"
)

// flight is a request that has been let in and holds its share of the quotas.
type flight struct {
	client *client
	groups []*usage // key, address and lane
	size   int
	reply  int // bytes of its reply that wait for the client to read
}

// verdict is what becomes of a request.
type verdict int

const (
	handle   verdict = iota
	busy             // over a quota
	tooLarge         // over the lane's size limit
	ignore           // there is nobody to answer
	flooding         // ignored, and its sender has been cut off
)

// begin judges a request. With the verdict handle comes a flight, which the
// caller must land.
func (r *roster) begin(e envelope, size int) (*flight, verdict) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	c := r.byID[e.connection]
	if c == nil || !c.seated || !e.isFrom(c) {
		return nil, r.stray(e, now, size)
	}
	var refusal verdict
	switch {
	case exceeds(size, r.lanes[c.lane].limits.MaxRequest):
		refusal = tooLarge
	case slices.ContainsFunc(c.groups, func(group *usage) bool { return !group.fits(now, size) }):
		refusal = busy
	default:
		for _, group := range c.groups {
			group.requests.take(now)
			group.inFlight++
			group.bytes += size
		}
		return &flight{client: c, groups: c.groups, size: size}, handle
	}
	if c.debt.add(now, c.lane.Pause(size)) {
		r.drop(c)
		return nil, flooding
	}
	return nil, refusal
}

// stray judges a request that is malformed or names no connection of its key.
// A few are left behind by any connection that closes. Of a stream of them only
// the key is known, so all of its connections answer for it.
func (r *roster) stray(e envelope, now time.Time, size int) verdict {
	lane := r.lanes[e.lane]
	sender := lane.keys[e.key]
	if sender == nil || len(sender.members) == 0 || !sender.strays.add(now, e.lane.Pause(size)) {
		return ignore
	}
	for c := range sender.members {
		r.drop(c)
	}
	return flooding
}

// hold charges a reply that may have to wait for a slow reader, so that no more
// is begun for one who does not read. The lane as a whole is not charged, or
// that one reader could fill it.
func (r *roster) hold(f *flight, size int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f.reply = size
	for _, group := range f.ownGroups() {
		group.bytes += size
	}
}

// land gives back all that a flight holds.
func (r *roster) land(f *flight) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, group := range f.groups {
		group.inFlight--
		group.bytes -= f.size
	}
	for _, group := range f.ownGroups() {
		group.bytes -= f.reply
	}
}

func (f *flight) ownGroups() []*usage { return f.groups[:len(f.groups)-1] }
