package tunnel

import (
	"bytes"
	"context"
	"crypto/rand"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/bus"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
)

// The members, of which the relay is in the middle.
const near, relay, far keys.Domain = "near.example", "relay.example", "far.example"

// world is three hubs in a row, and a real port at the far end, which echoes.
type world struct {
	t      *testing.T
	hubs   map[keys.Domain]*Hub
	lost   chan struct{}
	key    keys.Public // the far end's
	port   atomic.Pointer[bus.Server]
	served atomic.Int64

	mu     sync.Mutex // guards what follows
	seen   []wire.Segment
	meddle func(*wire.Segment)
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{t: t, hubs: map[keys.Domain]*Hub{}, lost: make(chan struct{})}
	w.key = w.listen()
	for _, domain := range []keys.Domain{near, relay, far} {
		w.hubs[domain] = New(t.Context(), Config{
			Domain: domain,
			Route: func(to keys.Domain) (keys.Domain, <-chan struct{}) {
				switch {
				case to == domain || w.hubs[to] == nil:
					return "", nil
				case domain == relay:
					return to, w.lost
				}
				return relay, w.lost
			},
			Connect: func(_ context.Context, to keys.Domain) (wire.Caller, error) { return hop{w, domain, to}, nil },
			Enter: func(ctx context.Context, _ keys.Domain) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, "tcp", w.port.Load().Address())
			},
		})
		t.Cleanup(w.hubs[domain].Wait)
	}
	return w
}

// listen has streams end at a port with a new key.
func (w *world) listen() keys.Public {
	signer := keys.NewSecret().Signer()
	port := check.Must(bus.Start(bus.Config{
		Listen: "127.0.0.1:0", Signer: signer, Admit: func(link.Lane, keys.Public) bool { return true },
		Handle: func(_ context.Context, r bus.Request) []byte {
			w.served.Add(1)
			return r.Body
		},
	}))(w.t)
	w.t.Cleanup(port.Close)
	w.port.Store(port)
	return signer.Public()
}

// hop carries segments from one hub to the next.
type hop struct {
	*world
	from, to keys.Domain
}

func (h hop) Request(ctx context.Context, _ string, body []byte) ([]byte, error) {
	var segment wire.Segment
	if err := codec.Decode(body, &segment); err != nil {
		return nil, err
	}
	if h.mu.Lock(); h.from == relay {
		if h.seen = append(h.seen, segment); h.meddle != nil {
			h.meddle(&segment)
		}
	}
	h.mu.Unlock()
	reply, err := h.hubs[h.to].Pass(ctx, h.from, segment)
	return codec.Encode(wire.Reply[wire.Nothing]{Value: &reply}), err
}

func (w *world) dial() (*link.Conn, error) {
	conn, err := link.Dial(w.t.Context(), link.Config{
		ServerKey: w.key, Signer: keys.NewSecret().Signer(), Lane: link.Peer,
		Dial: func(ctx context.Context, _, _ string) (net.Conn, error) { return w.hubs[near].Dial(ctx, far) },
	})
	if err == nil {
		w.t.Cleanup(conn.Close)
	}
	return conn, err
}

func (w *world) echoes(conn *link.Conn, body []byte) {
	reply, err := conn.Request(w.t.Context(), "echo", body)
	check.Is(w.t, "the request", err, nil)
	check.Equal(w.t, "the reply is the request", bytes.Equal(reply, body), true)
}

// relayed returns what the relay has passed on so far.
func (w *world) relayed() []wire.Segment {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.seen)
}

func (w *world) awaitNoStreams() {
	w.t.Helper()
	for _, h := range w.hubs {
		check.Eventually(w.t, string(h.config.Domain)+" has no stream", func() bool {
			h.mu.Lock()
			defer h.mu.Unlock()
			return len(h.streams) == 0
		})
	}
}

func TestTheLargestRequestsCrossAtOnce(t *testing.T) {
	w := newWorld(t)
	conn := check.Must(w.dial())(t)
	var callers sync.WaitGroup
	for _, size := range []int{0, 1, piece, wire.MaxSegment + 1, link.MaxPayload, link.MaxPayload} {
		body := make([]byte, size)
		rand.Read(body)
		callers.Go(func() { w.echoes(conn, body) })
	}
	callers.Wait()
	conn.Close()
	w.awaitNoStreams()
}

func TestARelayCannotRead(t *testing.T) {
	w := newWorld(t)
	secret := []byte("what only the two ends may know")
	w.echoes(check.Must(w.dial())(t), secret)
	streams := map[keys.Domain][]byte{}
	for _, segment := range w.relayed() {
		streams[segment.To] = append(streams[segment.To], segment.Data...)
	}
	for _, to := range []keys.Domain{near, far} {
		check.Equal(t, "it has passed something on", len(streams[to]) > len(secret), true)
		for _, text := range [][]byte{secret, []byte("rq.peer"), []byte("MSG in.")} {
			check.Equal(t, "it has seen "+string(text), bytes.Contains(streams[to], text), false)
		}
	}
}

func TestARelayCannotForge(t *testing.T) {
	w := newWorld(t)
	for to, mostServed := range map[keys.Domain]int64{far: 0, near: 1} {
		conn := check.Must(w.dial())(t)
		w.echoes(conn, []byte("first"))
		w.served.Store(0)
		w.mu.Lock()
		w.meddle = func(s *wire.Segment) {
			if s.To == to && len(s.Data) > 0 {
				s.Data[len(s.Data)-1] ^= 1
			}
		}
		w.mu.Unlock()
		check.Is(t, "changed on its way to "+string(to), check.Err(conn.Request(t.Context(), "echo", []byte("second"))), link.ErrClosed)
		check.Equal(t, "a changed request is served", w.served.Load() > mostServed, false)
		w.mu.Lock()
		w.meddle = nil
		w.mu.Unlock()
	}
	w.listen()
	check.Is(t, "answering in the member's place", check.Err(w.dial()), link.ErrWrongKey)
}

func TestARelayCannotReplay(t *testing.T) {
	w := newWorld(t)
	conn := check.Must(w.dial())(t)
	w.echoes(conn, []byte("once"))
	recording := slices.DeleteFunc(w.relayed(), func(s wire.Segment) bool { return s.To != far })
	replay := func() {
		for _, segment := range recording {
			_, _ = w.hubs[far].Pass(t.Context(), relay, segment) // Only what is served counts.
		}
	}
	replay()
	w.echoes(conn, []byte("the connection is unharmed"))
	conn.Close()
	w.awaitNoStreams()
	replay()
	w.awaitNoStreams()
	check.Equal(t, "requests served", w.served.Load(), 2)
}

func TestAStreamEndsWithEitherEndOrItsWay(t *testing.T) {
	w := newWorld(t)
	conn := check.Must(w.dial())(t)
	w.port.Load().Close()
	<-conn.Done()
	w.awaitNoStreams()

	w.key = w.listen()
	conn = check.Must(w.dial())(t)
	close(w.lost)
	<-conn.Done()
	w.awaitNoStreams()
	check.Is(t, "to one that is no member", check.Err(w.hubs[near].Dial(t.Context(), "other.example")), wire.Unavailable)
}

func TestAStreamWaitsForWordOfTheWayBack(t *testing.T) {
	w := newWorld(t)
	route, asked := w.hubs[far].config.Route, new(atomic.Int64)
	w.hubs[far].config.Route = func(to keys.Domain) (keys.Domain, <-chan struct{}) {
		if to == near && asked.Add(1) <= 2 {
			return "", nil
		}
		return route(to)
	}
	w.echoes(check.Must(w.dial())(t), []byte("at the third try"))
}

func TestStraySegmentsAreRefused(t *testing.T) {
	w := newWorld(t)
	for what, c := range map[string]struct {
		at, by  keys.Domain
		segment wire.Segment
		want    wire.Kind
	}{
		"for a member elsewhere": {relay, near, wire.Segment{From: far, To: relay}, wire.Early},
		"from no member":         {far, relay, wire.Segment{From: "other.example", To: far}, wire.Early},
		"for no member":          {relay, near, wire.Segment{From: near, To: "other.example"}, wire.Unavailable},
		"back the same way":      {far, relay, wire.Segment{From: near, To: relay}, wire.Unavailable},
		"of no stream":           {far, relay, wire.Segment{From: near, To: far, Number: 1}, wire.NotFound},
		"too large":              {relay, near, wire.Segment{From: near, To: far, Data: make([]byte, wire.MaxSegment+1)}, wire.TooLarge},
	} {
		check.Is(t, what, check.Err(w.hubs[c.at].Pass(t.Context(), c.by, c.segment)), c.want)
	}
	check.Equal(t, "segments passed on", len(w.relayed()), 0)
}

func TestOneMembersStreamsAreBounded(t *testing.T) {
	w := newWorld(t)
	w.hubs[far].config.Enter = func(context.Context, keys.Domain) (net.Conn, error) {
		silent, _ := net.Pipe()
		return silent, nil
	}
	open := func(from keys.Domain) error { return check.Err(w.hubs[from].Dial(t.Context(), far)) }
	for range maxPerMember {
		check.OK(t, open(near))
	}
	check.Is(t, "one more", open(near), wire.Unavailable)
	check.Is(t, "another member's", open(relay), nil)

	w.hubs[far].meter(relay).opens.SetBurst(0)
	check.Is(t, "past the neighbour's meter", open(relay), wire.Unavailable)
}

func TestAMemberThatTakesNothingHoldsOnlyItsOwnRoom(t *testing.T) {
	w := newWorld(t)
	h := w.hubs[near]
	leave := check.Must(h.byMember.enter(t.Context(), far, memberRoom))(t)
	ctx, giveUp := context.WithCancel(t.Context())
	waited := make(chan error)
	go func() { waited <- check.Err(h.Dial(ctx, far)) }()
	check.Is(t, "to another over the same link", check.Err(h.Dial(t.Context(), relay)), nil)
	giveUp()
	check.Is(t, "to that member", <-waited, wire.Unavailable)
	leave()
	w.echoes(check.Must(w.dial())(t), []byte("there is room again"))
}
