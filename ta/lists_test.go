package ta_test

import (
	"testing"

	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

func TestUnfollowEmptiesFeedAndCache(t *testing.T) {
	alice, bob, _ := pair(t)
	board := alice.newTarget(tism.Keep)
	item := alice.post(board)
	bob.follow(board)
	bob.has(item)
	for range 2 {
		call(bob.client, wire.Unfollow, board.ID)
	}
	bob.has()
	bob.cannotList(board, wire.Listing{}, item)
	sample.Equal(t, "cached bytes", tatest.Operate(bob.server, wire.Report, wire.Nothing{}).Cached, 0)
	refused(alice.client, wire.Denied, wire.Unfollow, board.ID)
}

func TestAReaderNamesTheHomeToAsk(t *testing.T) {
	alice, bob, _ := pair(t)
	board := alice.newTarget(tism.Hold)
	item := alice.post(board)
	bob.follow(board)
	bob.lists(board, wire.Listing{Through: true, At: "a.example"}, item)
	bob.lists(board, wire.Listing{Through: true, At: "b.example"})
	refused(bob.client, wire.Invalid, wire.Fetch, wire.FetchRequest{Listing: wire.Listing{Target: board.ID, Through: true, At: "c.example"}})
}
