// Package peers finds other target agents and keeps connections to them.
//
// Ask a [Pool] to [Pool.Connect]. A connection is opened on first use, shared by
// all who want it, and closed when it has been idle for a while. Trust runs both
// ways: the other agent takes this one for a peer only if it can locate it too.
// Its requests add to the peer's statistics, by which [Pool.Chunk] chooses.
package peers

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"example.org/ums/keys"
	"example.org/ums/replication/choice"
	"example.org/ums/ta/discover"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
)

// idleFor is how long an unused connection stays open.
const idleFor = 10 * time.Minute

// Config is what a pool needs.
type Config struct {
	Domain keys.Domain
	Signer keys.Signer
	Store  *store.Store
	Finder *discover.Finder
	// Discover allows look-ups in DNS. Without it, only links lead anywhere.
	Discover bool
	// Choice decides which peer is asked for a chunk.
	Choice choice.Rule
	// Versions is as in [link.Config].
	Versions link.Versions
	// Nodes returns the endpoints that this agent announces, which only a cluster has.
	Nodes func() []string
	Clock func() time.Time
}

// Pool is safe for concurrent use.
type Pool struct {
	Config
	ctx            context.Context // ends look-ups and dials
	lookups, dials singleflight.Group
	memberDials    singleflight.Group
	tree           atomic.Pointer[Tree] // nil until UseTree
	looking        *semaphore.Weighted
	strangers      *rate.Limiter
	ledger         *ledger

	mu     sync.Mutex // guards conns and recent
	conns  map[purpose]*Conn
	recent map[keys.Domain]lookup
}

// purpose says what a connection is good for.
type purpose struct {
	domain keys.Domain
	// asMember says that neither end has believed the other's name.
	asMember bool
}

// New returns a pool that works until ctx ends. Close it after that.
func New(ctx context.Context, config Config) *Pool {
	return &Pool{
		Config: config, ctx: ctx, ledger: newLedger(),
		looking: semaphore.NewWeighted(maxLookups), strangers: rate.NewLimiter(strangersPerSecond, strangersAtOnce),
		conns: map[purpose]*Conn{}, recent: map[keys.Domain]lookup{},
	}
}

// Conn is a connection to one peer.
type Conn struct {
	Domain keys.Domain
	Key    keys.Public

	link    *link.Conn
	pinned  bool        // its key is only the tree's word
	config  link.Config // as it was dialled
	several atomic.Bool // the peer has other endpoints
	ledger  *ledger
	// When it was last used, and last brought a reply, in Unix seconds.
	used, heard atomic.Int64
}

// Request makes Conn a [wire.Caller]. Its errors are of the temporary kind.
func (c *Conn) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	e := c.ledger.begin(c.Domain, int64(len(body)))
	reply, err := uncounted{c}.Request(ctx, op, body)
	if err != nil {
		e.end(failure(ctx), 0)
	} else {
		e.end(choice.Answered, len(body)+len(reply))
	}
	return reply, err
}

// Unmeasured returns the connection for requests that say nothing of the peer's speed.
func (c *Conn) Unmeasured() wire.Caller { return uncounted{c} }

// uncounted is a connection for a caller that books its own requests.
type uncounted struct{ *Conn }

func (c uncounted) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	c.used.Store(time.Now().Unix())
	reply, err := c.link.Request(ctx, op, body)
	if err != nil {
		return nil, unreachable(c.Domain, err)
	}
	c.heard.Store(time.Now().Unix())
	return reply, nil
}

// Close drops the connection, so that the next user of the peer dials again.
func (c *Conn) Close() { c.link.Close() }

// Alive reports whether the connection is still open.
func (c *Conn) Alive() bool { return !dead(c.link) }

func unreachable(domain keys.Domain, err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return wire.Unavailable.Errorf("cannot reach %s: it does not answer", domain)
	}
	return wire.Unavailable.Errorf("cannot reach %s: %v", domain, err)
}

// Connect returns a connection to a domain's agent.
func (p *Pool) Connect(ctx context.Context, domain keys.Domain) (*Conn, error) {
	conn, err := p.connect(ctx, domain)
	if errors.Is(err, wire.Unavailable) {
		p.ledger.begin(domain, 0).end(failure(ctx), 0)
	}
	return conn, err
}

// Unmeasured is Connect for requests that say nothing of how fast the peer is: those
// that recur by themselves, and those that wait for others.
func (p *Pool) Unmeasured(ctx context.Context, domain keys.Domain) (wire.Caller, error) {
	conn, err := p.connect(ctx, domain)
	return uncounted{conn}, err
}

func (p *Pool) connect(ctx context.Context, domain keys.Domain) (*Conn, error) {
	conn := p.open(purpose{domain: domain})
	if conn != nil && conn.pinned {
		// DNS is asked again when that is due, however busy the connection is.
		if _, err := p.Locate(ctx, domain); err != nil {
			return nil, err
		}
	}
	if conn != nil && conn.Alive() {
		return conn, nil
	}
	conn, err := shared(ctx, &p.dials, domain, func() (*Conn, error) { return p.dial(domain) })
	if err != nil && ctx.Err() != nil {
		return nil, unreachable(domain, ctx.Err())
	}
	return conn, err
}

func (p *Pool) open(use purpose) *Conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	if conn := p.conns[use]; conn != nil && conn.Alive() {
		return conn
	}
	return nil
}

func (p *Pool) dial(domain keys.Domain) (*Conn, error) {
	if conn := p.open(purpose{domain: domain}); conn != nil {
		return conn, nil
	}
	peer, err := p.Locate(p.ctx, domain)
	if err != nil {
		return nil, err
	}
	conn, err := p.dialAt(peer)
	if err == nil || peer.Linked {
		return conn, err
	}
	// It may have moved, or changed its key, since DNS was asked.
	if now, lost := p.locate(p.ctx, domain, lookupGap); lost == nil && (now.Key() != peer.Key() || !slices.Equal(now.Endpoints, peer.Endpoints)) {
		return p.dialAt(now)
	}
	return nil, err
}

// dialAt says hello and logs in. A linked peer is never reached through the tree,
// whose own links are such connections.
func (p *Pool) dialAt(peer wire.Peer) (*Conn, error) {
	domain := peer.Domain
	if claim, ok := p.claim(domain); ok && peer.IsPinned() && claim.Key != peer.Pinned {
		return nil, unreachable(domain, p.repinned(domain))
	} else if !ok && peer.IsPinned() {
		return nil, unreachable(domain, errors.New("it has left the tree"))
	}
	var conn *link.Conn
	way, err := p.hello(peer)
	if err == nil {
		way.config.Lane = link.Peer
		conn, err = wire.Dial(p.ctx, way.endpoints, way.config)
	}
	if err != nil {
		return nil, p.undialled(domain, err)
	}
	return p.keep(purpose{domain: domain}, peer.Key(), conn, way)
}

// keep puts a new connection in the pool.
func (p *Pool) keep(use purpose, key keys.Public, opened *link.Conn, by way) (*Conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// The operator may have blocked or changed the peer during the dial.
	now, _ := p.Store.Peer(use.domain)
	if now.Blocked || !use.asMember && now.Key() != key || p.ctx.Err() != nil {
		opened.Close()
		return nil, unreachable(use.domain, link.ErrClosed)
	}
	if former := p.conns[use]; former != nil {
		former.Close()
	}
	conn := &Conn{Domain: use.domain, Key: key, link: opened, pinned: now.IsPinned(), config: by.config, ledger: p.ledger}
	conn.several.Store(len(by.endpoints) > 1)
	conn.used.Store(time.Now().Unix())
	conn.heard.Store(time.Now().Unix())
	p.conns[use] = conn
	p.ledger.noteProtocol(use.domain, protocol{version: opened.Version()})
	return conn, nil
}

// Forget closes the connection to a domain whose record has changed.
func (p *Pool) Forget(domain keys.Domain) {
	p.mu.Lock()
	delete(p.recent, domain)
	p.mu.Unlock()
	p.closeIf(func(conn *Conn) bool { return conn.Domain == domain })
}

// CloseIfSilent closes the connection to a domain if it has brought no reply for so long.
func (p *Pool) CloseIfSilent(domain keys.Domain, d time.Duration) {
	p.closeIf(func(conn *Conn) bool { return conn.Domain == domain && time.Since(time.Unix(conn.heard.Load(), 0)) > d })
}

// Tidy closes idle connections. Call it now and then.
func (p *Pool) Tidy() {
	p.closeIf(func(conn *Conn) bool { return time.Since(time.Unix(conn.used.Load(), 0)) > idleFor })
}

// Close closes all connections.
func (p *Pool) Close() { p.closeIf(func(*Conn) bool { return true }) }

func (p *Pool) closeIf(doomed func(*Conn) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.forgetLookups(p.Clock())
	for use, conn := range p.conns {
		if doomed(conn) {
			conn.Close()
			delete(p.conns, use)
		}
	}
}

// shared runs f once for all who ask about a domain meanwhile. A caller whose
// context ends stops waiting, and f goes on for the others.
func shared[R any](ctx context.Context, group *singleflight.Group, domain keys.Domain, f func() (R, error)) (R, error) {
	select {
	case result := <-group.DoChan(string(domain), func() (any, error) { return f() }):
		return result.Val.(R), result.Err
	case <-ctx.Done():
		var zero R
		return zero, ctx.Err()
	}
}

// Ask makes one request of a domain's agent, on behalf of a user who is waiting.
func Ask[Q, R any](ctx context.Context, p *Pool, domain keys.Domain, op wire.Op[Q, R], request Q) (R, error) {
	// Less than the user waits, so that they hear who is at fault.
	ctx, cancel := context.WithTimeout(ctx, op.Patience/3)
	defer cancel()
	_, reply, err := Outlast(ctx, func() (*Conn, error) { return p.Connect(ctx, domain) }, op, request)
	if err != nil {
		return reply, wire.AsError(err)
	}
	return reply, nil
}
