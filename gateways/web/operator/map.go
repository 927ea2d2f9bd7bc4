package operator

import (
	"fmt"
	"slices"

	"example.org/ums/keys"
)

// point is in per cent across and in pixels down, so that the map fills any width while
// its text keeps its size.
type point struct{ X, Y int }

// seats has the places of up to four peers on one side of the middle, as offsets from it.
// On a phone, no more have room for a name, nor their links for a label.
var seats = [][]point{
	{},
	{{0, 120}},
	{{-25, 120}, {25, 120}},
	{{0, 170}, {-33, 100}, {33, 100}},
	{{-17, 180}, {17, 180}, {-33, 92}, {33, 92}},
}

// nameRoom is the height of a name, with the space around it.
const nameRoom = 44

type peerMap struct {
	Own    keys.Domain
	Height int
	Middle point
	// OwnName is the corner of the box that has Own.
	OwnName point
	Nodes   []node
}

// node is a peer, or all those that have no seat.
type node struct {
	Name, Lag, Icon string
	Role            role
	Health          health
	// At is its middle, Label that of its link's label, and Corner is of its name's box.
	At, Label, Corner point
}

var healthIcons = map[health]string{current: "server", behind: "alert", away: "clock", blocked: "junk"}

// drawMap seats the first of some peers: any parent above the middle, and children below.
func drawMap(own keys.Domain, peers []peer) peerMap {
	room := 2 * (len(seats) - 1)
	var rest []peer
	if len(peers) > room {
		peers, rest = peers[:room-1], peers[room-1:]
	}
	var nodes []node
	for _, p := range peers {
		nodes = append(nodes, node{Name: string(p.Domain), Lag: p.Lag(), Icon: healthIcons[p.Health()], Role: p.Role, Health: p.Health()})
	}
	order := map[role]int{parent: -1, child: 1}
	slices.SortStableFunc(nodes, func(a, b node) int { return order[a.Role] - order[b.Role] })
	if len(rest) > 0 {
		more := node{Name: fmt.Sprintf("%d more", len(rest)), Lag: "0 behind", Icon: "more", Health: current}
		if n := countBehind(rest); n > 0 {
			more.Lag, more.Health = fmt.Sprintf("%d behind", n), behind
		}
		nodes = append(nodes, more)
	}

	above := (len(nodes) + 1) / 2
	if len(nodes) == 1 && nodes[0].Role == child {
		above = 0
	}
	reach := func(count int) int {
		if count == 0 {
			return nameRoom
		}
		return seats[count][0].Y + nameRoom + 8
	}
	m := peerMap{Own: own, Middle: point{50, reach(above)}, Height: reach(above) + reach(len(nodes)-above), Nodes: nodes}
	m.OwnName = point{0, m.Middle.Y - 18}
	for i := range nodes {
		if i < above {
			nodes[i].seat(m.Middle, seats[above][i], -1)
		} else {
			nodes[i].seat(m.Middle, seats[len(nodes)-above][i-above], 1)
		}
	}
	return m
}

// seat places a node above the middle if down is -1, and below it if that is 1.
func (n *node) seat(middle, offset point, down int) {
	n.At = point{middle.X + offset.X, middle.Y + down*offset.Y}
	n.Label = point{middle.X + offset.X*63/100, middle.Y + down*offset.Y*63/100}
	n.Corner = point{n.At.X - 16, n.At.Y + down*30 - 10}
}
