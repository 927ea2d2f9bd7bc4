package ta_test

import (
	"fmt"
	"testing"

	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

func chunkOf(m sample.Message, index int) wire.Chunk {
	return wire.Chunk{TISM: m.ID(), Index: index, Data: m.Sealed[index]}
}

func TestAnUploadResumesAfterARestart(t *testing.T) {
	alice := alone(t)
	m := alice.Write(3*tism.ChunkSize, alice.now())
	item := alice.Post(alice.Own, m, alice.now())
	missing := func() string { return fmt.Sprint(call(alice.client, wire.Upload, wire.UploadRequest{TISM: *m.TISM})) }

	refused(alice.client, wire.NeedBody, wire.Put, chunkOf(m, 1))
	sample.Equal(t, "missing at first", missing(), "[0 1 2]")
	call(alice.client, wire.Put, chunkOf(m, 1))
	for _, index := range []int{-1, 0, 3} {
		refused(alice.client, wire.Invalid, wire.Put, wire.Chunk{TISM: m.ID(), Index: index, Data: m.Sealed[1]})
	}
	refused(alice.client, wire.NeedBody, wire.Submit, []wire.Post{alice.Own.Own(item)})

	alice.server.Restart()
	alice.hangUp()
	sample.Equal(t, "missing after a restart", missing(), "[0 2]")
	call(alice.client, wire.Put, chunkOf(m, 2))
	call(alice.client, wire.Put, chunkOf(m, 0))
	sample.Equal(t, "missing at last", missing(), "[]")
	call(alice.client, wire.Submit, []wire.Post{alice.Own.Own(item)})
	alice.reads(item, m)
	refused(alice.client, wire.Invalid, wire.Get, wire.GetRequest{TISM: m.ID(), Index: 3})
}

func TestABodyBetweenServersResumes(t *testing.T) {
	alice, bob, peering := pair(t)
	const chunks, beforeCut = 24, 20
	peering.Forth.CutAfter(beforeCut * tism.ChunkSize)
	item, m := alice.sendLarge(bob.Inbox, chunks*tism.ChunkSize)
	alice.await(item, wire.Queued, wire.Unavailable)
	bob.has()
	before := peering.Forth.Carried()
	peering.Heal()
	alice.await(item, wire.Delivered, "")
	// At most eight chunks were in flight at the cut.
	if again := (peering.Forth.Carried() - before) / tism.ChunkSize; again > chunks-beforeCut+9 {
		t.Errorf("%d of %d chunks crossed after the cut", again, chunks)
	}
	bob.reads(item, m)
}

func TestOneBodyCrossesOnceForManyTargets(t *testing.T) {
	alice, bob, peering := pair(t)
	own, m := alice.sendLarge(alice.Own, 4*tism.ChunkSize)
	var posts []wire.Post
	for range 3 {
		to := bob.newTarget(tism.Keep)
		posts = append(posts, to.Tracked(alice.Post(to, m, own.Entry.Time)))
	}
	call(alice.client, wire.Submit, posts)
	for _, post := range posts {
		alice.await(post.Item, wire.Delivered, "")
	}
	sample.Equal(t, "bodies carried", peering.Forth.Carried()/m.Size, 1)
}

func TestALeaseDoesNotOpenTheHeadroom(t *testing.T) {
	alice := alone(t)
	m := alice.Write(sample.Large, alice.now())
	call(alice.client, wire.Upload, wire.UploadRequest{TISM: *m.TISM})
	alice.server.Config.Headroom = 1 << 60
	alice.server.Restart()
	alice.hangUp()
	call(alice.client, wire.Upload, wire.UploadRequest{TISM: *m.TISM})
	refused(alice.client, wire.DiskFull, wire.Put, chunkOf(m, 0))
}
