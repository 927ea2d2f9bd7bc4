package ta_test

import (
	"testing"
	"time"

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
	tatest.Eventually(u.t, "the list is cached", func() bool {
		u.feed(true)
		return len(sample.Must(u.list(t, wire.Listing{}))) == entries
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
	tatest.Eventually(t, "the modest reader's body is cached", func() bool {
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
	tatest.Eventually(t, "the body that was not read again is gone", func() bool { return !hasBody(bob.server, once) })
	bob.has(read, unread)
	bob.reads(read, often)
}
