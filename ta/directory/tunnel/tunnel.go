// Package tunnel carries connections between members of a tree that cannot dial
// each other.
//
// A stream is bytes in both directions, passed from neighbour to neighbour in
// segments. Its far end is the other agent's own port, so what runs in it is the usual
// TLS with both keys pinned: relays can neither read, forge nor replay it, and every
// lane has its usual limits. Like a TCP connection, a stream ends at its first failure.
package tunnel

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"sync"

	"golang.org/x/time/rate"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// The bounds on streams that others open here. The rates keep those that never log
// in below what the port allows its own address, which the operator's commands share.
const (
	maxPerMember    = 16
	maxPerNeighbour = 2048
	maxStreams      = 4096

	opensPerSecond, opensAtOnce                   = 25, 400
	neighbourOpensPerSecond, neighbourOpensAtOnce = 20, 300
)

// Config is what a hub needs.
type Config struct {
	Domain keys.Domain
	// Route returns the neighbour behind which a member is, if any, and a channel
	// that is closed when the member is lost.
	Route func(keys.Domain) (via keys.Domain, lost <-chan struct{})
	// Connect leads to a neighbour.
	Connect func(context.Context, keys.Domain) (wire.Caller, error)
	// Enter connects to the agent's own port, for a member.
	Enter func(ctx context.Context, member keys.Domain) (net.Conn, error)
}

// Hub opens, takes and relays streams. It is safe for concurrent use.
type Hub struct {
	config Config
	ctx    context.Context // ends every stream
	opens  *rate.Limiter
	// Segments in flight take room by the next neighbour, and by their destination.
	byNeighbour, byMember *rooms
	work                  sync.WaitGroup

	mu      sync.Mutex // guards what follows
	streams map[name]*stream
	meters  map[keys.Domain]*meter
}

// name tells a stream from all others here.
type name struct {
	member keys.Domain
	stream wire.Stream
}

// New returns a hub that works until ctx ends.
func New(ctx context.Context, config Config) *Hub {
	return &Hub{
		config: config, ctx: ctx, opens: rate.NewLimiter(opensPerSecond, opensAtOnce),
		byNeighbour: newRooms(neighbourRoom), byMember: newRooms(memberRoom),
		streams: map[name]*stream{}, meters: map[keys.Domain]*meter{},
	}
}

// Wait returns when every stream has ended, as all do with the hub's context.
func (h *Hub) Wait() {
	h.mu.Lock() // A stream that is being started is counted by now, or never will be.
	clear(h.meters)
	h.mu.Unlock()
	h.work.Wait()
}

// Dial connects to a member's port. Nothing says who answers, so use TLS.
func (h *Hub) Dial(ctx context.Context, member keys.Domain) (net.Conn, error) {
	n := name{member: member}
	rand.Read(n.stream[:])
	near, far := net.Pipe()
	s, err := h.start(n, "", far)
	if err != nil {
		return nil, err
	}
	if err := s.open(ctx); err != nil {
		s.end()
		return nil, err
	}
	return near, nil
}

// Pass serves [wire.Tunnel].
func (h *Hub) Pass(ctx context.Context, neighbour keys.Domain, segment wire.Segment) (wire.Nothing, error) {
	return wire.Nothing{}, h.pass(ctx, neighbour, segment)
}

func (h *Hub) pass(ctx context.Context, neighbour keys.Domain, segment wire.Segment) error {
	back, _ := h.config.Route(segment.From)
	onward, _ := h.config.Route(segment.To)
	switch {
	case len(segment.Data) > wire.MaxSegment:
		return wire.TooLarge.Errorf("a segment may have %d bytes", wire.MaxSegment)
	// So none can speak for a member that is elsewhere, and nothing goes round in circles.
	case back != neighbour:
		return wire.Early.Errorf("%s has not heard of this way back through the tree", h.config.Domain)
	case onward == neighbour:
		return wire.Unavailable.Errorf("%s knows of no such way through the tree just now", h.config.Domain)
	}
	meter := h.meter(neighbour)
	if err := meter.bytes.WaitN(ctx, max(len(segment.Data), leastCharge)); err != nil {
		return h.busy()
	}
	if segment.To != h.config.Domain {
		return h.forward(ctx, segment)
	}
	n := name{segment.From, segment.Stream}
	h.mu.Lock()
	s := h.streams[n]
	h.mu.Unlock()
	switch {
	case s != nil:
		return s.receive(ctx, segment)
	case segment.Number > 0:
		return errEnded
	case !meter.opens.Allow() || !h.opens.Allow():
		return h.busy()
	}
	port, err := h.config.Enter(ctx, segment.From)
	if err == nil {
		_, err = h.start(n, neighbour, port)
	}
	return err
}

// forward gives a segment to the next neighbour, and waits until it has arrived.
func (h *Hub) forward(ctx context.Context, segment wire.Segment) error {
	via, _ := h.config.Route(segment.To)
	if via == "" {
		return h.noWay(segment.To)
	}
	ctx, cancel := context.WithTimeout(ctx, wire.Tunnel.Patience)
	defer cancel()
	weight := int64(max(len(segment.Data), leastWeight))
	leaveMember, err := h.byMember.enter(ctx, segment.To, weight)
	if err != nil {
		return h.busy()
	}
	defer leaveMember()
	leaveNeighbour, err := h.byNeighbour.enter(ctx, via, weight)
	if err != nil {
		return h.busy()
	}
	defer leaveNeighbour()
	conn, err := h.config.Connect(ctx, via)
	if err == nil {
		_, err = wire.Tunnel.Call(ctx, conn, segment)
	}
	if errors.Is(err, wire.Early) {
		return err
	}
	return wire.Unavailable.Wrap(err)
}

func (h *Hub) busy() error {
	return wire.Unavailable.Errorf("%s has too much to pass through the tree just now", h.config.Domain)
}

func (h *Hub) noWay(member keys.Domain) error {
	return wire.Unavailable.Errorf("the tree does not lead from %s to %.253s just now", h.config.Domain, member)
}
