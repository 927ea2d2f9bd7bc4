package target

import (
	"fmt"
	"strings"
)

// Audience says who can become a member. It is in the signed policy, so that
// members learn of an open target from its owner, whatever its home says.
type Audience uint8

// The audiences. The owner of a target with one of the last two has handed an
// invite to their agent, which gives it out and could use it.
const (
	Invitees Audience = iota
	Colleagues
	Anyone
)

func (a Audience) String() string { return [...]string{"invited", "org", "public"}[min(a, Anyone)] }

// Direction says which way posts travel, as the owner sees it.
type Direction string

// The directions.
const (
	Inward  Direction = "in"
	Outward Direction = "out"
	Duplex  Direction = "both"
)

// ParseDirection reads the name of a direction.
func ParseDirection(text string) (Direction, error) {
	if d := Direction(strings.ToLower(text)); d.Rights() != (Rights{}) {
		return d, nil
	}
	return "", fmt.Errorf("%.40q is not a direction; try in, out or both", text)
}

// Rights returns what members need for posts to travel that way.
func (d Direction) Rights() Rights {
	return Rights{Post: d == Inward || d == Duplex, Read: d == Outward || d == Duplex}
}

// Direction returns the way that posts travel if members have these rights.
func (r Rights) Direction() Direction {
	switch {
	case !r.Read:
		return Inward
	case !r.Post:
		return Outward
	}
	return Duplex
}

// Reach is the paper's address dimension: how many a post is for.
type Reach string

// The reaches: the owner alone, the members, and whoever comes.
const (
	Unicast   Reach = "unicast"
	Multicast Reach = "multicast"
	Broadcast Reach = "broadcast"
)

// Reach returns how far posts go if an audience is given these rights.
func (r Rights) Reach(audience Audience) Reach {
	switch {
	case !r.Read:
		return Unicast
	case audience == Invitees:
		return Multicast
	}
	return Broadcast
}
