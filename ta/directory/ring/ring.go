// Package ring decides which agents keep which of the directory's keys.
//
// The circle of keys is cut into [Arcs] equal arcs, and each arc goes to the first N
// members clockwise of it, by consistent hashing of their domains. So the answer
// depends on the set of members alone, and one that comes or goes moves no arc
// between any others.
package ring

import (
	"cmp"
	"encoding/binary"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire/record"
)

const (
	// Arcs is how many there are.
	Arcs = 256
	// points is how many places each member has on the circle, which evens out the shares.
	points = 128
)

// Arc is the keys that begin with one byte. It is what is handed over and compared.
type Arc uint8

// ArcOf returns the arc that holds a key.
func ArcOf(key record.Key) Arc { return Arc(key[0]) }

// Ring is the arcs as they fall to one set of members. It never changes.
type Ring struct {
	n     int
	heirs [Arcs][]keys.Domain
}

type point struct {
	place  uint64
	member keys.Domain
}

// New returns the ring on which each arc has n owners, or all members if they are fewer.
func New(members []keys.Domain, n int) *Ring {
	members = slices.Compact(slices.Sorted(slices.Values(members)))
	circle := make([]point, 0, points*len(members))
	for _, member := range members {
		for i := range points {
			hash := keys.Sum("directory ring", []byte{byte(i)}, []byte(member))
			circle = append(circle, point{binary.BigEndian.Uint64(hash[:]), member})
		}
	}
	slices.SortFunc(circle, func(a, b point) int { return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(a.member, b.member)) })

	r := &Ring{n: min(n, len(members))}
	for arc := range Arcs {
		at, _ := slices.BinarySearchFunc(circle, uint64(arc)<<56, func(p point, place uint64) int { return cmp.Compare(p.place, place) })
		for ; len(r.heirs[arc]) < min(2*n, len(members)); at++ {
			if member := circle[at%len(circle)].member; !slices.Contains(r.heirs[arc], member) {
				r.heirs[arc] = append(r.heirs[arc], member)
			}
		}
	}
	return r
}

// Owners returns the members that keep an arc, the nearest first. Do not change it.
func (r *Ring) Owners(arc Arc) []keys.Domain { return r.heirs[arc][:r.n:r.n] }

// Owns reports whether a member is one of an arc's owners.
func (r *Ring) Owns(member keys.Domain, arc Arc) bool { return slices.Contains(r.Owners(arc), member) }

// Near returns an arc's owners and as many members after them. Those owned it before
// the present owners came, or will once they go. Do not change it.
func (r *Ring) Near(arc Arc) []keys.Domain { return r.heirs[arc] }
