package operator

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/steward"
)

// health is how a link stands. It is also a class of the style sheet.
type health string

const (
	behind  health = "behind"
	away    health = "away"
	blocked health = "blocked"
	current health = "current"
)

// tolerated is how long a post that has met no trouble may be on its way.
const tolerated = time.Minute

// role is a neighbour's place in the tree.
type role string

const (
	parent role = "parent"
	child  role = "child"
)

// peer is another server as it is shown.
type peer struct {
	steward.Peer
	Role    role
	Waiting steward.Backlog
}

func (p peer) Health() health {
	switch {
	case p.Source == steward.Blocked:
		return blocked
	case p.Waiting.Count > 0 && (p.Waiting.Reason != "" || time.Since(p.Waiting.Since) > tolerated):
		return behind
	case p.Member && p.Via == "":
		return away
	}
	return current
}

// Lag is how long the oldest post for it has waited, as in the metric ums_peer_lag_seconds.
func (p peer) Lag() string {
	switch h := p.Health(); {
	case h == blocked, h == away:
		return string(h)
	case p.Waiting.Count == 0:
		return "no lag"
	}
	return "lag " + span(time.Since(p.Waiting.Since))
}

func (p peer) RoundTrip() string {
	if p.Stats == nil || p.Stats.RoundTrip == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f ms", float64(p.Stats.RoundTrip)/1000)
}

// About says whose word its key is, and where it is in the tree.
func (p peer) About() string {
	about := map[string]string{"link": "by its link", "dns": "found in DNS", "tree": "known through the tree", "member": "a member of the tree", "": "not found yet"}[p.Source]
	if p.Member && (p.NewKey != "" || p.Via != "" && p.Role == "") {
		about += ", " + p.Place()
	}
	return about
}

// rank puts first those that the operator most needs to see.
func (p peer) rank() int {
	h := p.Health()
	return slices.Index([]bool{p.Role == parent, h == behind, p.Role == child, h == away, p.Source == "link", h == current, true}, true)
}

// peers adds to those that are known the domains that only the queue has.
func (v *visit) peers() ([]peer, error) {
	known, err := steward.Peers(v.Context(), v.agent)
	if err != nil {
		return nil, err
	}
	report, err := wire.Report.Call(v.Context(), v.agent, wire.Nothing{})
	if err != nil {
		return nil, err
	}
	queue, err := steward.ReadQueue(v.Context(), v.agent)
	var all []peer
	for _, p := range known {
		to := steward.Destination{Domain: p.Domain}
		shown := peer{Peer: p, Waiting: queue[to]}
		if p.Domain == report.Tree.Parent {
			shown.Role = parent
		} else if slices.Contains(report.Tree.Children, p.Domain) {
			shown.Role = child
		}
		all = append(all, shown)
		delete(queue, to)
	}
	for to, waiting := range queue {
		if !to.Internet && to.Domain != v.config.Domain {
			all = append(all, peer{Peer: steward.Peer{Domain: to.Domain}, Waiting: waiting})
		}
	}
	slices.SortFunc(all, func(a, b peer) int {
		return cmp.Or(a.rank()-b.rank(), a.Waiting.Since.Compare(b.Waiting.Since), cmp.Compare(a.Domain, b.Domain))
	})
	return all, err
}

type peersPage struct {
	Map    peerMap
	Peers  []peer
	Paging paging
	Behind int
}

var peersView = page.NewView[peersPage](templates, "peers.html", "shared.html", "map.html")

func countBehind(peers []peer) (n int) {
	for _, p := range peers {
		if p.Health() == behind {
			n++
		}
	}
	return n
}

func showPeers(v *visit) error {
	all, err := v.peers()
	if err != nil {
		return err
	}
	shown := peersPage{Map: drawMap(v.config.Domain, all), Behind: countBehind(all)}
	shown.Peers, shown.Paging = pageOf(v, all)
	return peersView.Show(v.Visit, page.Head{Title: "Peers", Within: peersPath}, shown)
}

func blockPeer(v *visit) error {
	domain, err := keys.ParseDomain(v.Field("domain"))
	if err != nil {
		return err
	}
	ended, err := steward.Block(v.Context(), v.agent, domain)
	if err != nil {
		return err
	}
	record(v.Visit, "block peer", slog.String("domain", string(domain)))
	note := fmt.Sprintf("%s is blocked.", domain)
	if ended > 0 {
		note += fmt.Sprintf(" That ends the delivery there of %s in the queue.", page.Count(ended, "post"))
	}
	return v.Done(peersPath, note)
}

func unblockPeer(v *visit) error {
	domain := keys.Domain(v.Field("domain"))
	known, err := steward.Peers(v.Context(), v.agent)
	if err != nil {
		return err
	}
	// The same operation would forget a link that has been added since the page was drawn.
	if !slices.ContainsFunc(known, func(p steward.Peer) bool { return p.Domain == domain && p.Source == steward.Blocked }) {
		return v.Done(peersPath, "That domain is not blocked.")
	}
	if _, err := wire.RemovePeer.Call(v.Context(), v.agent, domain); err != nil {
		return err
	}
	record(v.Visit, "unblock peer", slog.String("domain", string(domain)))
	return v.Done(peersPath, fmt.Sprintf("%s is no longer blocked. If it was known by its link, add that again with umsd peer add.", domain))
}
