package spread

import (
	"errors"
	"maps"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// standing is how a neighbour did last time.
type standing uint8

const (
	sound standing = iota
	// doubtful: it failed, or kept a reader waiting.
	doubtful
	// silent: it has kept another waiting since.
	silent
)

// after returns the standing that an attempt leaves.
func (s standing) after(err error) standing {
	if err == nil || errors.Is(err, ErrNoCopy) {
		return sound
	}
	return max(s, doubtful)
}

// tie is how a target stands with one neighbour.
type tie struct {
	standing standing
	heard    tism.Time
	// behind is set from when its list is seen to differ until a pull succeeds.
	behind bool
	// show has the next visit carry the charter.
	show bool
	// settled are their list and this one after the last pull. Lists can differ
	// for good, and are not compared again until one of them changes.
	settled [2]wire.Digest
	lookUps int
	// asked is until when this home wants a copy here; copies, where else it does.
	asked  time.Time
	copies []keys.Domain
	// near is that peer of the home's which is nearest to the carrier, and standIn
	// the one that the home has said to ask.
	near    wire.Near
	standIn keys.Domain
}

type tieKey struct {
	target target.ID
	domain keys.Domain
}

// retie makes the ties those with the domains wanted.
func (s *Spreader) retie(c *circle, wanted []keys.Domain) {
	maps.DeleteFunc(c.ties, func(domain keys.Domain, _ *tie) bool {
		gone := !slices.Contains(wanted, domain)
		if gone {
			delete(s.neighbours[domain].shared, c.id)
		}
		return gone
	})
	for _, domain := range wanted {
		if c.ties[domain] == nil {
			c.ties[domain] = &tie{}
			s.neighbour(domain).shared[c.id] = true
			s.soon(domain, c.id)
		}
	}
}

// tie returns a blank one, which nothing remembers, for a neighbour without.
func (s *Spreader) tie(id target.ID, domain keys.Domain) *tie {
	if c := s.circles[id]; c != nil {
		if t := c.ties[domain]; t != nil {
			return t
		}
		if l := c.carriers[domain]; l != nil {
			return &l.tie
		}
	}
	return &tie{}
}
