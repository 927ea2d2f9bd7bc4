package peers

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/discover"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/peering"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
	"example.org/ums/tism"
)

const (
	// directPatience is how long an address of a member's may take to pick up, since
	// there is still the tree.
	directPatience = 3 * time.Second
	// doubtGap is how often a member's card can have DNS asked about its name.
	doubtGap = time.Minute
)

// Tree is the last resort, both for a domain's key and for a way to its agent.
type Tree struct {
	// Claim returns what the member with a name says of its key and addresses.
	Claim func(keys.Domain) (wire.PeerLink, bool)
	// Dial connects to a member's port through the tree.
	Dial func(context.Context, keys.Domain) (net.Conn, error)
	// Reconsider is told of a domain for which DNS has given a key.
	Reconsider func(keys.Domain)
	// Relays says that the agent sends internet mail, which no member may divert.
	Relays bool
}

// UseTree lets the pool fall back on the tree.
func (p *Pool) UseTree(tree Tree) { p.tree.Store(&tree) }

func (p *Pool) claim(domain keys.Domain) (wire.PeerLink, bool) {
	if tree := p.tree.Load(); tree != nil {
		return tree.Claim(domain)
	}
	return wire.PeerLink{}, false
}

// MayBeInTree reports whether the tree has supplied a peer's key, or could.
func (p *Pool) MayBeInTree(peer wire.Peer) bool {
	_, claimed := p.claim(peer.Domain)
	return peer.IsPinned() || claimed && len(peer.Endpoints) == 0 && !peer.Blocked
}

// Doubt has DNS asked again, in the background, about a domain whose key a member's
// card contradicts. Its agent may have been made anew.
func (p *Pool) Doubt(domain keys.Domain) {
	peer, err := p.Store.Peer(domain)
	if err == nil && !peer.Linked && tism.At(p.Clock()).Sub(peer.Found) >= doubtGap {
		p.lookups.DoChan(string(domain), func() (any, error) { return wire.Nothing{}, p.find(peer) })
	}
}

// heedsDNS reports whether a name must be vacant in DNS before the tree may supply it.
func (p *Pool) heedsDNS() bool {
	tree := p.tree.Load()
	return p.Discover || tree != nil && tree.Relays
}

// trustsPin reports whether the tree's word for a peer's key stands.
func (p *Pool) trustsPin(peer wire.Peer) bool {
	return peer.IsPinned() && (peer.Found != 0 || !p.heedsDNS())
}

// findInTree pins a member's key, if DNS leaves its name to the tree. If DNS does not,
// it withdraws any pin, and returns [discover.ErrNoAgent].
func (p *Pool) findInTree(domain keys.Domain) error {
	vacant := true
	if p.heedsDNS() {
		var err error
		if vacant, err = p.Finder.Vacant(p.ctx, domain); err != nil {
			return err
		}
	}
	if vacant {
		claim, _ := p.claim(domain) // Without one, an earlier pin is renewed.
		_, err := store.Do(p.Store, peering.Pin{Domain: domain, Key: claim.Key, Vacant: p.heedsDNS()})
		return err
	}
	peer, err := store.Do(p.Store, peering.Unpin{Domain: domain})
	if err != nil {
		return err
	}
	p.hangUpOnOthers(peer)
	return discover.ErrNoAgent
}

// repinned is the refusal of a member whose key is not the one that its name first had.
func (p *Pool) repinned(domain keys.Domain) error {
	return wire.Denied.Errorf("%s knew %s by another key; if that server was made anew, the operator of %[1]s must run `umsd peer rm %[2]s`", p.Domain, domain)
}

// Member returns a connection to a member of the tree, by the key on its card. It
// says nothing of whose the name is, so it is for the directory, and never for mail.
func (p *Pool) Member(ctx context.Context, domain keys.Domain) (*Conn, error) {
	claim, ok := p.claim(domain)
	if !ok {
		return nil, wire.Unavailable.Errorf("%s is not in the tree of %s", domain, p.Domain)
	}
	for _, conn := range []*Conn{p.open(purpose{domain: domain}), p.open(purpose{domain, true})} {
		if conn != nil && conn.Key == claim.Key {
			return conn, nil
		}
	}
	conn, err := shared(ctx, &p.memberDials, domain, func() (*Conn, error) { return p.dialMember(claim) })
	if err != nil && ctx.Err() != nil {
		return nil, unreachable(domain, ctx.Err())
	}
	return conn, err
}

func (p *Pool) dialMember(claim wire.PeerLink) (*Conn, error) {
	use := purpose{claim.Domain, true}
	if conn := p.open(use); conn != nil && conn.Key == claim.Key {
		return conn, nil
	}
	peer, err := p.Store.Peer(claim.Domain)
	if err != nil {
		return nil, err
	} else if peer.Blocked {
		return nil, unreachable(peer.Domain, p.blocked(peer.Domain))
	}
	conn, w, err := p.reach(peer, claim.Key, link.Peer, true)
	if err != nil {
		return nil, p.undialled(peer.Domain, err)
	}
	return p.keep(use, claim.Key, conn, w)
}

// Neighbour returns a connection for the tree's own requests, which wait for other
// things than the peer, and so are left out of its statistics.
func (p *Pool) Neighbour(ctx context.Context, domain keys.Domain) (wire.Caller, error) {
	// Without its link it would be sought through the tree, which is to say through itself.
	if peer, err := p.Store.Peer(domain); err != nil || !peer.Linked {
		return nil, cmp.Or(err, unreachable(domain, errors.New("it is no longer a neighbour")))
	}
	conn, err := p.connect(ctx, domain)
	if err != nil {
		return nil, err
	}
	return uncounted{conn}, nil
}

// way is how an agent was reached, for a second login.
type way struct {
	endpoints []string
	config    link.Config
}

// reach logs in at the agent with a key: at its addresses or else, if it is a member
// and a detour is allowed, through the tree.
func (p *Pool) reach(peer wire.Peer, key keys.Public, lane link.Lane, detour bool) (*link.Conn, way, error) {
	w := way{peer.Ways(), link.Config{ServerKey: key, Signer: p.Signer, Lane: lane, Versions: p.Versions, Dial: p.Finder.DialGuarded}}
	if peer.Linked {
		w.config.Dial = p.Finder.DialTrusted
	}
	claim, member := p.claim(peer.Domain)
	member = member && claim.Key == key
	if member && len(w.endpoints) == 0 {
		w.endpoints = slices.DeleteFunc(slices.Clone(claim.Endpoints), p.needsForbiddenLookup)
	}
	if detour = detour && member; detour {
		w.config.Dial = impatient(w.config.Dial)
	}
	conn, err := wire.Dial(p.ctx, w.endpoints, w.config)
	if !detour || err == nil || errors.Is(err, link.ErrRefused) || link.Mismatch(err) {
		return conn, w, err
	}
	w.endpoints = []string{"its port through the tree"}
	w.config.Dial = func(ctx context.Context, _, _ string) (net.Conn, error) { return p.tree.Load().Dial(ctx, peer.Domain) }
	conn, err = wire.Dial(p.ctx, w.endpoints, w.config)
	if reason, ok := errors.AsType[*wire.Error](err); ok {
		err = reason // The tree says where it ends, and there is no address to name.
	}
	return conn, w, err
}

type dialer = func(ctx context.Context, network, address string) (net.Conn, error)

func impatient(dial dialer) dialer {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, directPatience)
		defer cancel()
		return dial(ctx, network, address)
	}
}

// needsForbiddenLookup is true of a host's name, at an agent that is to look up none.
func (p *Pool) needsForbiddenLookup(endpoint string) bool {
	_, err := netip.ParseAddrPort(endpoint)
	return err != nil && !p.Discover
}
