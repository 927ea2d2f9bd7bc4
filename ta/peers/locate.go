package peers

import (
	"context"
	"errors"
	"maps"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/discover"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/peering"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

const (
	// foundFor is how long what DNS said is used without asking again.
	foundFor = time.Hour
	// lookupGap is the least time between two look-ups of one domain, so that
	// strangers cannot use this server to hammer another.
	lookupGap = 5 * time.Second
	// maxLookups bounds those under way, each of which holds a socket.
	maxLookups = 256
	// How fast domains that were never heard of may introduce themselves. Each
	// costs a look-up, and a record that is kept for good.
	strangersPerSecond = 5
	strangersAtOnce    = 200
)

// lookup is the result of a recent look-up.
type lookup struct {
	at  time.Time
	err error
	// inTree says that the tree had the name by then.
	inTree bool
}

// Locate returns where a domain's agent is: from the operator's link, or else
// from DNS, or else from the tree. An agent once found is not lost to a look-up that
// fails, or that now says there is none.
func (p *Pool) Locate(ctx context.Context, domain keys.Domain) (wire.Peer, error) {
	return p.locate(ctx, domain, foundFor)
}

func (p *Pool) locate(ctx context.Context, domain keys.Domain, maxAge time.Duration) (wire.Peer, error) {
	if err := domain.Check(); err != nil {
		return wire.Peer{}, wire.Invalid.Wrap(err)
	}
	peer, err := p.Store.Peer(domain)
	switch {
	case err != nil:
		return peer, err
	case peer.Blocked:
		return peer, p.blocked(domain)
	case peer.Linked, peer.IsPinned() && !p.heedsDNS(), peer.Found != 0 && tism.At(p.Clock()).Sub(peer.Found) < maxAge:
		return peer, nil
	case ctx.Err() != nil:
		return peer, wire.Unavailable.Wrap(ctx.Err())
	}
	_, failed := shared(ctx, &p.lookups, domain, func() (wire.Nothing, error) { return wire.Nothing{}, p.find(peer) })
	switch now, err := p.Store.Peer(domain); {
	case err != nil, len(now.Endpoints) > 0, p.trustsPin(now):
		return now, err
	case now.Blocked:
		return now, p.blocked(domain)
	case failed == nil, errors.Is(failed, discover.ErrNoAgent):
		return now, wire.NoAgent.Errorf("%s knows of no ums server for %s; check the spelling, or ask its operator to run `umsd peer add`", p.Domain, domain)
	}
	return peer, wire.Unavailable.Wrap(failed)
}

func (p *Pool) blocked(domain keys.Domain) error {
	return wire.Denied.Errorf("the operator of %s has blocked %s", p.Domain, domain)
}

// find asks DNS and the tree, unless that was done just now, and stores what they say.
func (p *Pool) find(peer wire.Peer) error {
	domain, inTree := peer.Domain, p.MayBeInTree(peer)
	if !p.Discover && !inTree {
		return discover.ErrNoAgent
	}
	p.mu.Lock()
	last, recent := p.recent[domain]
	p.mu.Unlock()
	if recent && last.inTree == inTree && p.Clock().Sub(last.at) < lookupGap {
		return last.err
	}
	if !p.looking.TryAcquire(1) {
		return p.busy()
	}
	defer p.looking.Release(1)
	err := discover.ErrNoAgent
	if inTree {
		err = p.findInTree(domain)
	}
	if p.Discover && errors.Is(err, discover.ErrNoAgent) {
		err = p.findInDNS(domain)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.recent[domain] = lookup{p.Clock(), err, inTree}
	return err
}

func (p *Pool) findInDNS(domain keys.Domain) error {
	record, err := p.Finder.Find(p.ctx, domain)
	if err != nil {
		return err
	}
	peer, err := store.Do(p.Store, peering.Locate{Link: wire.PeerLink{Version: keys.Current, Domain: domain, Key: record.Key, Endpoints: record.Endpoints}})
	if err != nil {
		return err
	}
	p.hangUpOnOthers(peer)
	if tree := p.tree.Load(); tree != nil {
		tree.Reconsider(domain)
	}
	return nil
}

// hangUpOnOthers closes a connection to a key that is no longer a peer's.
func (p *Pool) hangUpOnOthers(peer wire.Peer) {
	if conn := p.open(purpose{domain: peer.Domain}); conn != nil && conn.Key != peer.Key() {
		conn.Close()
	}
}

func (p *Pool) busy() error {
	return wire.Unavailable.Errorf("%s has too many domains to look up just now", p.Domain)
}

func (p *Pool) forgetLookups(now time.Time) {
	maps.DeleteFunc(p.recent, func(_ keys.Domain, l lookup) bool { return now.Sub(l.at) > lookupGap })
}

// Greet checks a caller's claim that key is that of a domain's agent, and lets
// the key log in as that peer if so.
func (p *Pool) Greet(ctx context.Context, hello wire.HelloRequest, key keys.Public) error {
	domain := hello.Domain
	if known, err := p.Store.Peer(domain); err == nil && len(known.Keys) == 0 && !known.IsPinned() && (p.Discover || p.MayBeInTree(known)) && !p.strangers.AllowN(p.Clock(), 1) {
		return p.busy()
	}
	peer, err := p.Locate(ctx, domain)
	if err == nil && peer.Key() != key {
		peer, err = p.locate(ctx, domain, 0)
	}
	if errors.Is(err, wire.NoAgent) {
		return wire.NoAgent.Errorf("%s does not know %s yet; its operator must run `umsd peer add` with the link of %[2]s", p.Domain, domain)
	} else if err != nil {
		return err
	}
	if peer.Key() != key && peer.IsPinned() {
		return p.repinned(domain)
	} else if peer.Key() != key {
		return wire.Denied.Errorf("%s has another key for %s; its operator needs the present `umsd link`", p.Domain, domain)
	}
	p.learnNodes(domain, key, hello.Nodes)
	_, err = store.Do(p.Store, peering.Greet{Domain: domain, Key: key})
	return err
}
