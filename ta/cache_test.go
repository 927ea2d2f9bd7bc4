package ta_test

import (
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const aDay = 24 * time.Hour

// subscribe follows a target for good, and waits until its list is cached.
func (u *user) subscribe(t *sample.Target, entries int) {
	u.t.Helper()
	call(u.client, wire.Follow, wire.FollowRequest{Home: t.Charter.Policy.Home, Grant: *grant(t, u.config.ServerKey, tism.MaxTime)})
	check.Eventually(u.t, "the list is cached", func() bool {
		u.feed(true)
		return len(check.Sure(u.list(t, wire.Listing{}))) == entries
	})
}

func TestAGreedyReaderLeavesRoomAndStillReads(t *testing.T) {
	alice, greedy, _ := pair(t)
	server := greedy.server
	server.Config.Cache = 8 * sample.Large
	server.Restart()
	modest := join(t, server, "modest")
	heap, board := alice.newTarget(tism.Keep), alice.newTarget(tism.Keep)
	var items []target.Item
	var bodies []sample.Message
	for range 10 {
		item, m := alice.sendLarge(heap, sample.Large)
		items, bodies = append(items, item), append(bodies, m)
	}
	item, m := alice.sendLarge(board, sample.Large)
	greedy.subscribe(heap, len(items))
	gorge := func() {
		for i := range items {
			greedy.reads(items[i], bodies[i])
		}
		if cached := tatest.Operate(server, wire.Report, wire.Nothing{}).Cached; cached > server.Config.Cache {
			t.Fatalf("%d bytes are in a cache of %d", cached, server.Config.Cache)
		}
	}
	gorge()
	sample.Equal(t, "the first is cached", hasBody(server, bodies[0]), true)
	sample.Equal(t, "the last is cached", hasBody(server, bodies[9]), false)

	modest.subscribe(board, 1)
	modest.reads(item, m)
	// By now the reserved rate has made room for two bodies, and no lease has ended.
	server.Advance(5 * aDay)
	check.Eventually(t, "the modest reader's body is cached", func() bool {
		gorge()
		server.Advance(time.Minute)
		modest.reads(item, m)
		return hasBody(server, m)
	})
}

func TestReadingRenewsTheCache(t *testing.T) {
	alice, bob, _ := pair(t)
	board := alice.newTarget(tism.Keep)
	read, often := alice.sendLarge(board, sample.Large)
	unread, once := alice.sendLarge(board, sample.Large)
	bob.subscribe(board, 2)
	bob.reads(read, often)
	bob.reads(unread, once)
	alice.server.Stop()
	bob.server.Advance(5 * aDay)
	bob.feed(true)
	bob.reads(read, often)
	bob.server.Advance(5 * aDay)
	check.Eventually(t, "the body that was not read again is gone", func() bool { return !hasBody(bob.server, once) })
	bob.has(read, unread)
	bob.reads(read, often)
}

func TestAPeersReadingRenewsTheCache(t *testing.T) {
	alice, bob, _ := pair(t)
	board, other := alice.newTarget(tism.Keep), alice.newTarget(tism.Keep)
	read, often := alice.sendLarge(board, sample.Large)
	unread, once := alice.sendLarge(board, sample.Large)
	unlisted := alice.post(other)
	bob.subscribe(board, 2)
	bob.subscribe(other, 1)
	bob.reads(read, often)
	bob.reads(unread, once)
	alice.server.Stop()
	peer := newImpostor(t, bob.server, "c.example")
	bob.server.Advance(5 * aDay)
	peer.lists(board, wire.Listing{Grant: grant(board, peer.key(), tism.MaxTime)}, read, unread)
	call(peer.client, wire.Get, wire.GetRequest{TISM: often.ID()})
	peer.cannotList(other, wire.Listing{}, unlisted)
	bob.server.Advance(5 * aDay)
	check.Eventually(t, "what the peer did not read is gone", func() bool { return !hasBody(bob.server, once) && bob.stored(unlisted) == nil })
	bob.has(read, unread)
	bob.reads(read, often)
}

func TestACachedCopyChecksEveryReader(t *testing.T) {
	alice, bob, _ := pair(t)
	board, other := alice.newTarget(tism.Keep), alice.newTarget(tism.Keep)
	item := alice.post(board)
	bob.subscribe(board, 1)
	carol, peer := join(t, bob.server, "carol"), newImpostor(t, bob.server, "c.example")
	alice.server.Stop()

	// A grant that names this server is no use to a peer.
	peer.cannotList(board, wire.Listing{Grant: grant(board, bob.config.ServerKey, tism.MaxTime)}, item)
	carol.cannotList(board, wire.Listing{}, item)
	carol.cannotList(board, wire.Listing{Through: true}, item)
	forged := *grant(other, bob.config.ServerKey, tism.MaxTime)
	forged.Target = board.ID
	refused(carol.client, wire.Denied, wire.Follow, wire.FollowRequest{Home: alice.domain(), Grant: forged})
	carol.has()

	theirs := wire.Listing{Grant: grant(board, peer.key(), bob.now().Add(time.Hour))}
	peer.lists(board, theirs, item)
	bob.server.Advance(2 * time.Hour)
	peer.cannotList(board, theirs, item)
}
