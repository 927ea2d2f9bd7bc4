package roster

import (
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/cluster/chain"
	"example.org/ums/ta/wire"
)

// node is what a test says of one. Its name is a letter, by its place.
type node struct {
	role    wire.NodeRole
	noted   uint64
	format  int
	silent  time.Duration
	trouble string
}

func company(nodes ...node) Company {
	now := time.Now()
	c := Company{Heard: map[string]Heard{}, Since: now.Add(-time.Hour), Now: now}
	for i, n := range nodes {
		m := Member{Name: string(rune('a' + i)), ID: ID{byte(i + 1)}, Format: n.format}
		c.Roster = c.Roster.With(m)
		c.Heard[m.Name] = Heard{Greeting{Member: m, Role: n.role, Noted: n.noted, Trouble: n.trouble}, now.Add(-n.silent)}
	}
	return c
}

func TestWhoMayLead(t *testing.T) {
	follower, filling, away := node{role: wire.Follower}, node{role: wire.Filling}, node{role: wire.Follower, silent: time.Minute}
	upgraded := node{role: wire.Follower, format: 1}
	for _, c := range []struct {
		term  uint64
		nodes []node
		bar   string
	}{
		{0, []node{follower, follower, follower}, ""},
		{0, []node{follower, follower, filling}, "a new cluster"},
		{1, []node{follower, away, away}, ""},
		{1, []node{follower, follower, filling}, ""},
		{1, []node{follower, away, filling}, "the only one"},
		{1, []node{follower, away, {role: wire.Filling, trouble: "a full disk"}}, ""},
		{1, []node{upgraded, follower, follower}, "not upgraded"},
		{1, []node{upgraded, upgraded, follower}, ""},
		{1, []node{follower, upgraded, upgraded}, ""},
	} {
		all := company(c.nodes...)
		if bar := all.Bar(all.Roster.Members[0], chain.Rule{Term: c.term}); !strings.Contains(bar, c.bar) || c.bar == "" && bar != "" {
			t.Errorf("in term %d among %v the bar is %q, want %q", c.term, c.nodes, bar, c.bar)
		}
	}
}

func TestTheLogIsKeptForWhoeverNeedsIt(t *testing.T) {
	leader, follower := node{role: wire.Leader, noted: 90}, node{role: wire.Follower, noted: 80}
	for what, c := range map[string]struct {
		nodes       []node
		bytes, want uint64
	}{
		"a slow follower":        {[]node{leader, follower, {role: wire.Follower, noted: 10}}, keptBytes, 10},
		"one away for a while":   {[]node{leader, follower, {role: wire.Follower, noted: 10, silent: time.Minute}}, 0, 10},
		"one away for long":      {[]node{leader, follower, {role: wire.Follower, noted: 10, silent: keptFor}}, 0, 80},
		"one away, a large log":  {[]node{leader, follower, {role: wire.Follower, noted: 10, silent: time.Minute}}, keptBytes, 80},
		"one stuck, a large log": {[]node{leader, follower, {role: wire.Follower, noted: 10, trouble: "a full disk"}}, keptBytes, 80},
		"one being filled":       {[]node{leader, follower, {role: wire.Filling, noted: 50}}, keptBytes, 0},
		"a lone holder":          {[]node{leader, {role: wire.Follower, noted: 10, silent: keptFor}}, keptBytes, 0},
	} {
		check.Equal(t, what, company(c.nodes...).Spent(c.bytes), c.want)
	}
}

func TestAClusterKeepsThreeWorkingNodes(t *testing.T) {
	up, down := node{role: wire.Follower}, node{role: wire.Follower, silent: time.Minute}
	check.Is(t, "one of three", company(up, up, up).MayLeave("a"), wire.Denied)
	check.Is(t, "one of four", company(up, up, up, up).MayLeave("a"), nil)
	check.Is(t, "a live one of four, with one down", company(up, up, up, down).MayLeave("a"), wire.Denied)
	check.Is(t, "the dead one of four", company(up, up, up, down).MayLeave("d"), nil)
	check.Is(t, "a stranger", company(up, up, up, up).MayLeave("z"), wire.NotFound)
}

func TestEveryNodeHasAnEndpointBeforeAnyHasTwo(t *testing.T) {
	r := Roster{Members: []Member{{Endpoints: []string{"a1", "a2"}}, {Endpoints: []string{"gone"}, Leaving: true}, {Endpoints: []string{"b1", "a1"}}}}
	check.Same(t, "endpoints", r.Endpoints(), []string{"a1", "b1", "a2"})
}
