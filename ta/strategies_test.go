package ta_test

import (
	"fmt"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// placement says which servers have a body, and whether the reader's has the list.
type placement struct{ poster, home, reader, listAtReader bool }

func TestStrategiesPlaceListsAndBodies(t *testing.T) {
	for routine, want := range map[tism.Routine]placement{
		tism.Hold:     {poster: true},
		tism.Pull:     {poster: true, reader: true, listAtReader: true},
		tism.Keep:     {home: true, reader: true, listAtReader: true},
		unknownNumber: {poster: true, reader: true, listAtReader: true},
	} {
		t.Run(routine.String(), func(t *testing.T) {
			poster, owner, _ := pair(t)
			reader := join(t, tatest.Start(t, "c.example"), "carol")
			tatest.Connect(reader.server, poster.server)
			tatest.Connect(reader.server, owner.server)
			board := owner.newTarget(routine)
			item, m := poster.sendLarge(board, sample.Large)
			poster.await(item, wire.Delivered, "")
			sample.Equal(t, "the home has the body at its receipt", hasBody(owner.server, m), want.home)

			feed := reader.follow(board)
			sample.Equal(t, "the reader's server has the body unasked", hasBody(reader.server, m), false)
			sample.Equal(t, "the reader must ask the home", len(feed.Direct) == 1, !want.listAtReader)
			reader.lists(board, wire.Listing{Through: true}, item)
			reader.reads(item, m)
			check.Eventually(t, fmt.Sprintf("the placement is %+v", want), func() bool {
				cached := len(check.Sure(reader.list(board, wire.Listing{}))) > 0
				return want == placement{hasBody(poster.server, m), hasBody(owner.server, m), hasBody(reader.server, m), cached}
			})
			owner.reads(item, m)

			poster.server.Stop()
			owner.server.Stop()
			sample.Equal(t, "stale targets", len(reader.feed(true).Stale), 1)
			if want.reader {
				reader.has(item)
				reader.reads(item, m)
			} else {
				reader.has()
				refused(reader.client, wire.Unavailable, wire.Get, wire.GetRequest{TISM: m.ID(), Target: board.ID, Home: "a.example"})
			}
		})
	}
}

const unknownNumber tism.Routine = 999

func TestARemovalReachesACache(t *testing.T) {
	alice, bob, _ := pair(t)
	board := alice.newTarget(tism.Keep)
	item, m := alice.sendLarge(board, sample.Large)
	bob.follow(board)
	removal := board.Removal(alice.now(), item)
	call(alice.client, wire.Submit, []wire.Post{board.Own(removal)})
	bob.follow(board)
	bob.has(item, removal)
	cached := call(bob.client, wire.Fetch, wire.FetchRequest{Listing: wire.Listing{Target: board.ID}, Entries: sample.IDs(item)})
	sample.Equal(t, "hollow", cached.Items[0].Entry.Hollow(), true)
	sample.Equal(t, "the home has the body", hasBody(alice.server, m), false)
}

func TestAFullCacheSendsReadersToTheHome(t *testing.T) {
	alice, bob, _ := pair(t)
	bob.server.Config.Cache = 1
	bob.server.Restart()
	board := alice.newTarget(tism.Keep)
	item, m := alice.sendLarge(board, sample.Large)
	sample.Equal(t, "direct", bob.follow(board).Direct[0].Target, board.ID)
	bob.lists(board, wire.Listing{Through: true}, item)
	bob.reads(item, m)
}
