package table

import "iter"

// set is walked in an order that depends only on what was done to it, so the same
// frames always have the same outcome. The zero value is empty.
type set[T comparable] struct {
	members []T
	places  map[T]int
}

func (s *set[T]) size() int { return len(s.members) }

func (s *set[T]) has(v T) bool {
	_, ok := s.places[v]
	return ok
}

func (s *set[T]) add(v T) {
	if s.places == nil {
		s.places = map[T]int{}
	}
	if !s.has(v) {
		s.places[v] = len(s.members)
		s.members = append(s.members, v)
	}
}

func (s *set[T]) remove(v T) {
	at, ok := s.places[v]
	if !ok {
		return
	}
	last := len(s.members) - 1
	s.members[at], s.places[s.members[last]] = s.members[last], at
	clear(s.members[last:])
	s.members = s.members[:last]
	delete(s.places, v)
}

// all yields the members. The one just yielded may be removed meanwhile, and no other.
func (s *set[T]) all() iter.Seq[T] {
	return func(yield func(T) bool) {
		for at := len(s.members) - 1; at >= 0; at-- {
			if !yield(s.members[at]) {
				return
			}
		}
	}
}
