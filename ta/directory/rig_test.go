package directory_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/directory"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/directory/sim"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// rig is nodes with their own goroutines, real signatures and encoded messages, on the
// fake clock of a synctest bubble. There a sleep takes no time, and ends in one order.
type rig struct {
	*testing.T
	config directory.Config

	mu       sync.Mutex // guards these, and each host's node, down and mask
	hosts    []*host
	requests map[string]int // by operation
	bytes    int
}

type host struct {
	directory.Member
	signer keys.Signer
	disk   *sim.Memory
	node   *directory.Node
	down   bool
	// mask, if set, stands between the node and those who ask it.
	mask func(directory.Peer) directory.Peer
}

const space record.Space = "test"

var user = keys.Secret{0xff}.Signer()

// run gives a test some members that have settled.
func run(t *testing.T, members int, test func(*rig)) { runWith(t, directory.Config{}, members, test) }

func runWith(t *testing.T, config directory.Config, members int, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, config: config, requests: map[string]int{}}
		defer func() {
			for _, h := range r.hosts {
				h.node.Close()
			}
		}()
		for range members {
			r.add()
		}
		r.join(r.hosts...)
		test(r)
	})
}

// add starts an agent that is a directory of its own.
func (r *rig) add() *host {
	h := &host{signer: keys.Secret{byte(len(r.hosts))}.Signer(), disk: &sim.Memory{}}
	h.Member = directory.Member{Domain: keys.Domain(fmt.Sprintf("ta%d.example", len(r.hosts))), Key: h.signer.Public()}
	r.boot(h)
	r.set(func() { r.hosts = append(r.hosts, h) })
	h.node.SetMembers(nil)
	return h
}

// boot starts a host's node anew on its disk. It knows no members yet.
func (r *rig) boot(h *host) {
	if h.node != nil {
		h.node.Close()
	}
	config := r.config
	config.Self, config.Storage = h.Member, h.disk
	config.Transport = directory.Over(func(_ context.Context, to keys.Domain) (wire.Caller, error) { return line{r, h, to}, nil })
	r.set(func() { h.node, h.down = directory.New(config), false })
}

func (r *rig) set(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *rig) cut(h *host)     { r.set(func() { h.down = true }) }
func (r *rig) restore(h *host) { r.set(func() { h.down = false }) }

func (r *rig) disguise(h *host, mask func(directory.Peer) directory.Peer) {
	r.set(func() { h.mask = mask })
}

// tell gives a host a list of members.
func tell(h *host, members ...*host) {
	var list []directory.Member
	for _, member := range members {
		list = append(list, member.Member)
	}
	h.node.SetMembers(list)
}

// join tells hosts of each other, and gives them a moment.
func (r *rig) join(members ...*host) {
	for _, h := range members {
		tell(h, members...)
	}
	time.Sleep(5 * time.Second)
}

func (r *rig) host(domain keys.Domain) *host {
	return r.hosts[slices.IndexFunc(r.hosts, func(h *host) bool { return h.Domain == domain })]
}

// owners returns those of a name's key among all the hosts, and then the others.
func (r *rig) owners(name string) (sorted []*host) {
	var domains []keys.Domain
	for _, h := range r.hosts {
		domains = append(domains, h.Domain)
	}
	for _, domain := range ring.New(domains, len(domains)).Owners(ring.ArcOf(space.Key(name))) {
		sorted = append(sorted, r.host(domain))
	}
	return sorted
}

// count returns how many of an operation were sent while something was done.
func (r *rig) count(op string, do func()) (n int) {
	r.set(func() { n = -r.requests[op] })
	do()
	r.set(func() { n += r.requests[op] })
	return n
}

type line struct {
	*rig
	from *host
	to   keys.Domain
}

func (l line) Request(ctx context.Context, op string, body []byte) (reply []byte, _ error) {
	time.Sleep(time.Millisecond)
	var peer directory.Peer
	l.set(func() {
		l.requests[op]++
		if to := l.host(l.to); !to.down && !l.from.down {
			if peer = to.node.Serve(l.from.Domain); to.mask != nil {
				peer = to.mask(peer)
			}
		}
	})
	if peer == nil {
		return nil, errors.New("no route")
	}
	reply = map[string]func(context.Context, []byte) []byte{
		wire.RingPut.Name: handler(peer.Put), wire.RingRead.Name: handler(peer.Read), wire.RingMend.Name: handler(peer.Mend),
		wire.RingSurvey.Name: handler(peer.Survey), wire.RingCompare.Name: handler(peer.Compare),
		wire.RingFetch.Name: handler(peer.Fetch), wire.RingRecall.Name: handler(peer.Recall),
	}[op](ctx, body)
	if size := max(len(body), len(reply)); size > wire.MaxWeight+100<<10 {
		l.Errorf("%s carried %d bytes", op, size)
	}
	l.set(func() { l.bytes += len(body) + len(reply) })
	return reply, nil
}

func handler[Q, R any](serve func(context.Context, Q) (R, error)) func(context.Context, []byte) []byte {
	return func(ctx context.Context, body []byte) []byte {
		var request Q
		if err := codec.DecodeLoose(body, &request); err != nil {
			return codec.Encode(wire.Reply[R]{Error: wire.Invalid.Errorf("%v", err)})
		}
		reply, err := serve(ctx, request)
		if err != nil {
			return codec.Encode(wire.Reply[R]{Error: wire.AsError(err)})
		}
		return codec.Encode(wire.Reply[R]{Value: &reply})
	}
}

func now() tism.Time { return tism.At(time.Now()) }

func query(name string) record.Query { return record.Query{Key: space.Key(name), Form: record.Signed} }

// lease returns a signed record for a day. An empty value is a removal.
func (h *host) lease(name, value string, serial tism.Time) record.Leased {
	content := record.Content{Slot: record.Slot{Key: space.Key(name), Form: record.Signed}, Serial: serial, Keeper: h.Key}
	if content.Removed = value == ""; value != "" {
		content.Value = []byte(value)
	}
	return content.Sign(user).Lease(h.signer, now(), 24*time.Hour)
}

// filler returns one of many records that a host has under "name".
func (h *host) filler(form record.Form, number, size int) record.Leased {
	slot := record.Slot{Key: space.Key("name"), Form: form, Nonce: record.Nonce{1, h.Key[0], byte(number >> 8), byte(number)}}
	return record.Content{Slot: slot, Value: make([]byte, size), Keeper: h.Key}.Sign(user).Lease(h.signer, now(), time.Hour)
}

func (r *rig) offer(h *host, l record.Leased) error { return h.node.Put(r.Context(), "user", l) }

// put confirms a put, and lets it reach the last owner too.
func (r *rig) put(h *host, name, value string, serial tism.Time) record.Leased {
	r.Helper()
	l := h.lease(name, value, serial)
	check.OK(r, r.offer(h, l))
	time.Sleep(10 * time.Millisecond)
	return l
}

// putWithout confirms a put of "name" that one owner misses.
func (r *rig) putWithout(absent, h *host, value string, serial tism.Time) record.Leased {
	r.Helper()
	r.cut(absent)
	defer r.restore(absent)
	return r.put(h, "name", value, serial)
}

func values(records []record.Leased) string {
	var all []string
	for _, l := range records {
		all = append(all, string(l.Record.Value))
	}
	return strings.Join(all, " ")
}

func (r *rig) want(h *host, name, value string) {
	r.Helper()
	check.Equal(r, fmt.Sprintf("%q at %s", name, h.Domain), values(check.Must(h.node.Get(r.Context(), query(name)))(r)), value)
}

// stored returns the values under a name on a host's own disk.
func (h *host) stored(name string) string {
	return values(slices.DeleteFunc(h.disk.All(), func(l record.Leased) bool { return !query(name).Matches(l.Record.Slot) }))
}

// fill puts some values, each under its own name, and returns the names.
func (r *rig) fill(h *host, count int) (names []string) {
	r.Helper()
	for i := range count {
		names = append(names, fmt.Sprintf("%s/%d", h.Domain, i))
		r.put(h, names[i], names[i], 0)
	}
	return names
}

// wantPlaced checks that each value is on the disks of its owners, and on no other.
func (r *rig) wantPlaced(names []string) {
	r.Helper()
	for _, name := range names {
		for i, h := range r.owners(name) {
			check.Equal(r, fmt.Sprintf("%q on the disk of %s", name, h.Domain), h.stored(name) == name, i < 3)
		}
	}
}

func timed(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}
