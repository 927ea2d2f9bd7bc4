// Package crowd decides whose connection ends when a server has too many.
//
// Turning the newcomer away would let idle connections keep everyone out. So one
// that is there already makes way, and to hold a place takes ceaseless work.
package crowd

import "container/list"

// handful is as many connections as an ordinary client opens at once.
const handful = 8

// Crowd has members M in the order of their coming, each of a party P such as an
// address. The zero one is empty. It is not safe for concurrent use.
type Crowd[M, P comparable] struct {
	all     list.List
	parties map[P]*list.List
	places  map[M]place[P]
}

type place[P comparable] struct {
	party          P
	inAll, inParty *list.Element
}

// Join adds one who is not yet a member.
func (c *Crowd[M, P]) Join(member M, party P) {
	if c.places == nil {
		c.parties, c.places = map[P]*list.List{}, map[M]place[P]{}
	}
	if c.parties[party] == nil {
		c.parties[party] = list.New()
	}
	c.places[member] = place[P]{party, c.all.PushBack(member), c.parties[party].PushBack(member)}
}

// Leave removes a member, if it is one.
func (c *Crowd[M, P]) Leave(member M) {
	p, ok := c.places[member]
	if !ok {
		return
	}
	delete(c.places, member)
	c.all.Remove(p.inAll)
	party := c.parties[p.party]
	if party.Remove(p.inParty); party.Len() == 0 {
		delete(c.parties, p.party)
	}
}

// Len counts the members.
func (c *Crowd[M, P]) Len() int { return c.all.Len() }

// Thin removes a member if there are more than most, and returns it. That is the
// oldest of the largest party, or the oldest of all if no party has over a handful.
func (c *Crowd[M, P]) Thin(most int) (member M, ok bool) {
	if c.all.Len() <= most {
		return member, false
	}
	from, largest := &c.all, handful
	for _, party := range c.parties {
		if party.Len() > largest {
			from, largest = party, party.Len()
		}
	}
	return c.takeOldest(from), true
}

// ThinParty removes the oldest of a party that has more than most, and returns it.
func (c *Crowd[M, P]) ThinParty(party P, most int) (member M, ok bool) {
	if from := c.parties[party]; from != nil && from.Len() > most {
		return c.takeOldest(from), true
	}
	return member, false
}

func (c *Crowd[M, P]) takeOldest(from *list.List) M {
	member := from.Front().Value.(M)
	c.Leave(member)
	return member
}
