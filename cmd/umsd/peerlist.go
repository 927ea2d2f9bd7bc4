package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

type peerResult struct {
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
	Mirrored  int64      `json:"mirrored"`
	Allowance int64      `json:"allowance"`
	Stats     *peerStats `json:"stats,omitempty"`
}

func (s *server) listPeers(ctx context.Context, agent wire.Caller, _ []string) error {
	peers, err := pages(ctx, agent, wire.Peers, func(p wire.Peer) keys.Domain { return p.Domain })
	if err != nil {
		return err
	}
	members, err := pages(ctx, agent, wire.Members, func(m wire.Membership) keys.Domain { return m.Link.Domain })
	if err != nil {
		return err
	}
	known := map[keys.Domain]peerResult{}
	for _, p := range peers {
		if result := showPeer(p); result.Source != "removed" || p.Mirrored > 0 {
			known[p.Domain] = result
		}
	}
	for _, m := range members {
		known[m.Link.Domain] = known[m.Link.Domain].asMember(m)
	}
	results := slices.SortedFunc(maps.Values(known), func(a, b peerResult) int { return strings.Compare(string(a.Domain), string(b.Domain)) })
	return cli.Table(s.Shell, results, "DOMAIN SOURCE KEY ADDRESSES TREE MIRRORED "+statsHeading, func(p peerResult) []string {
		return append([]string{
			string(p.Domain), p.Source, fmt.Sprintf("%.12s", p.Key), strings.Join(p.Endpoints, " "), p.place(),
			cli.Bytes(p.Mirrored) + " of " + cli.Bytes(p.Allowance),
		}, p.Stats.cells()...)
	})
}

func showPeer(p wire.Peer) peerResult {
	result := peerResult{
		Domain: p.Domain, Source: "dns", Key: p.Key().String(), Endpoints: p.Ways(),
		Mirrored: p.Mirrored, Allowance: p.Allowed(), Stats: showStats(p.Stats),
	}
	switch {
	case p.Blocked:
		result.Source, result.Key = "blocked", ""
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
func (p peerResult) asMember(m wire.Membership) peerResult {
	p.Domain, p.Member, p.Via, p.Stats = m.Link.Domain, true, m.Via, showStats(m.Stats)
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

func (p peerResult) place() string {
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
