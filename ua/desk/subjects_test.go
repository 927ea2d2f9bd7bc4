package desk

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

func TestSubjectsSurviveCirclesAndEarlierStarts(t *testing.T) {
	id := func(n byte) tism.ID { return tism.ID{n} }
	// 1 lies before the stretch, 4 and 5 answer each other, and 7 answers something elsewhere.
	family := lineage{id(1): {}, id(2): id(1), id(3): id(2), id(4): id(5), id(5): id(4), id(6): id(5), id(7): id(99), id(8): id(3)}
	var stubs []ua.Stub
	for n := byte(2); n <= 8; n++ {
		stubs = append(stubs, ua.Stub{Point: ua.Point{ID: id(n)}, Unread: n >= 3})
	}
	type outline struct {
		last, firstUnread byte
		posts, unread     int
		partial           bool
	}
	var got []outline
	for _, s := range family.subjects(stubs) {
		got = append(got, outline{s.Last.ID[0], s.FirstUnread[0], s.Posts, s.Unread, s.Partial})
	}
	check.Same(t, "the threads", got, []outline{{8, 3, 3, 2, true}, {7, 7, 1, 1, false}, {6, 4, 3, 3, false}})
}
