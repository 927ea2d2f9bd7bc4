package steward

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
)

// Peer is another server, by all that this one knows of it.
type Peer struct {
	Domain keys.Domain `json:"domain"`
	// Source is link, dns, tree, member, blocked, or removed for one of whose targets
	// something is left.
	Source    string   `json:"source"`
	Key       string   `json:"key,omitempty"`
	Endpoints []string `json:"endpoints,omitempty"`
	// Member says that it is in the tree, and Via behind which neighbour, unless it is away.
	Member bool        `json:"member,omitempty"`
	Via    keys.Domain `json:"via,omitempty"`
	// NewKey is the member's key, if the tree first gave another for its name.
	NewKey string `json:"new_key,omitempty"`
	// Mirrored is how much of its Allowance this server keeps as a home for it.
	Mirrored  int64  `json:"mirrored"`
	Allowance int64  `json:"allowance"`
	Stats     *Stats `json:"stats,omitempty"`
}

// Stats is [wire.PeerStats] with names for JSON.
type Stats struct {
	RoundTrip  int64        `json:"round_trip_us"`
	Throughput int64        `json:"bytes_per_second"`
	InFlight   int          `json:"in_flight"`
	Requests   int64        `json:"requests"`
	Failures   int64        `json:"failures"`
	BadChunks  int64        `json:"bad_chunks"`
	Bytes      int64        `json:"bytes"`
	Version    link.Version `json:"protocol,omitempty"`
	Behind     keys.Domain  `json:"must_upgrade,omitempty"`
}

// Peers returns the peers, the blocked domains and the members of the tree, in order.
func Peers(ctx context.Context, agent wire.Caller) ([]Peer, error) {
	known := map[keys.Domain]Peer{}
	err := Visit(ctx, agent, wire.Peers, func(p wire.Peer) keys.Domain {
		if result := showPeer(p); result.Source != "removed" || p.Mirrored > 0 {
			known[p.Domain] = result
		}
		return p.Domain
	})
	if err != nil {
		return nil, err
	}
	err = Visit(ctx, agent, wire.Members, func(m wire.Membership) keys.Domain {
		known[m.Link.Domain] = known[m.Link.Domain].asMember(m)
		return m.Link.Domain
	})
	return slices.SortedFunc(maps.Values(known), func(a, b Peer) int { return cmp.Compare(a.Domain, b.Domain) }), err
}

func showPeer(p wire.Peer) Peer {
	result := Peer{
		Domain: p.Domain, Source: "dns", Key: p.Key().String(), Endpoints: p.Ways(),
		Mirrored: p.Mirrored, Allowance: p.Allowed(), Stats: (*Stats)(p.Stats),
	}
	switch {
	case p.Blocked:
		result.Source, result.Key = Blocked, ""
	case p.Linked:
		result.Source = "link"
	case p.IsPinned():
		result.Source = "tree"
	case len(p.Endpoints) == 0:
		result.Source, result.Key = "removed", ""
	}
	return result
}

// asMember adds what the roll says to what else is known, which may be nothing.
func (p Peer) asMember(m wire.Membership) Peer {
	p.Domain, p.Member, p.Via, p.Stats = m.Link.Domain, true, m.Via, (*Stats)(m.Stats)
	switch key := m.Link.Key.String(); {
	case p.Source == "" || p.Source == "removed":
		p.Source, p.Key, p.Endpoints = "member", key, m.Link.Endpoints
	case p.Source == "tree" && p.Key == key:
		p.Endpoints = m.Link.Endpoints
	case p.Source == "tree":
		p.NewKey = key
	}
	return p
}

// Place says where it is in the tree.
func (p Peer) Place() string {
	switch {
	case !p.Member:
		return "-"
	case p.NewKey != "":
		return fmt.Sprintf("new key %.12s", p.NewKey)
	case p.Via == "":
		return "away"
	case p.Via == p.Domain:
		return "neighbour"
	}
	return "via " + string(p.Via)
}

// Blocked is the [Peer.Source] of a domain with which all traffic is refused.
const Blocked = "blocked"
