package crates

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// leader is a store with crates, and one message for it.
type leader struct {
	*store.Store
	t      *testing.T
	crates *watched
	m      sample.Message
	ahead  atomic.Int64 // how far its clock is, as a time.Duration
	// Once deposed is set, no commit is made after the first chunk; refused counts them.
	deposed atomic.Bool
	refused atomic.Int32
}

func newLeader(t *testing.T) *leader {
	t.Parallel()
	l := &leader{t: t, crates: newWatched(t), m: sample.NewPerson("alice@a.example").Write(chunksEach*tism.ChunkSize, tism.At(time.Now()))}
	l.Store = check.Must(store.Open(store.Config{
		Dir: t.TempDir(), Domain: "a.example", Notify: func(tables.Changes) {}, Log: slog.New(slog.DiscardHandler), Crates: l.crates, Copies: l,
		Clock: func() time.Time { return time.Now().Add(time.Duration(l.ahead.Load())) },
	}))(t)
	t.Cleanup(func() { check.OK(t, l.Close()) })
	return l
}

var errDeposed = errors.New("another node leads")

func (l *leader) Commit(tx *kv.Tx, local func() error) error {
	if crate, _ := l.crates.latest(); l.deposed.Load() && crate.Body == l.m.ID() {
		l.refused.Add(1)
		return errDeposed
	} else if tx.Writes() == 0 {
		return nil
	}
	return local()
}

func (l *leader) upload() error {
	check.Must(store.Do(l.Store, intake.Lease{TISM: l.m.TISM}))(l.t)
	partial := check.Must(l.Bodies.Resume(l.m.ID(), l.m.Envelope))(l.t)
	for _, index := range partial.Missing() {
		check.OK(l.t, partial.Put(index, l.m.Sealed[index]))
	}
	check.OK(l.t, partial.Finish())
	return l.Shelve(l.m.ID())
}

func (l *leader) reads() {
	l.t.Helper()
	for index, want := range l.m.Sealed {
		check.Equal(l.t, "the chunk is the one sent", bytes.Equal(check.Must(l.Chunk(l.m.ID(), l.m.Envelope, index))(l.t), want), true)
	}
}

func TestAFailedUploadIsNotWholeAndIsClearedAwayTwice(t *testing.T) {
	l := newLeader(t)
	l.crates.away.Store(chunksEach)
	check.Equal(t, "the upload", sample.KindOf(l.upload()), wire.Unavailable)
	check.Equal(t, "whole", check.Must(l.Body(l.m.ID()))(t).Whole, false)
	l.crates.away.Store(0)
	check.Equal(t, "the file is served", check.Err(l.Chunk(l.m.ID(), l.m.Envelope, 0)) == nil, false)
	failed, _ := l.crates.latest()
	check.Eventually(t, "it is deleted", func() bool {
		_, removed := l.crates.latest()
		return len(removed) > 0
	})
	check.Equal(t, "chunks", l.crates.chunks(), 0)

	// A node that was paused sends one more.
	check.OK(t, l.crates.Put(t.Context(), failed, 0, l.m.Sealed[0]))
	check.OK(t, l.upload())
	l.ahead.Store(int64(25 * time.Hour))
	l.crates.awaitChunks(chunksEach)
	l.reads()
}

func TestALateDeletionSparesABodyThatWasStoredAgain(t *testing.T) {
	l := newLeader(t)
	check.OK(t, l.upload())
	first, _ := l.crates.latest()
	check.Must(store.Do(l.Store, intake.Abandon{TISMs: []tism.ID{l.m.ID()}}))(t)
	l.crates.awaitChunks(0)
	check.OK(t, l.upload())
	check.OK(t, l.crates.Remove(t.Context(), first))
	l.reads()
}

// The commit that failed here may have reached the log, and the next leader then serves the body.
func TestADeposedLeaderLeavesItsLastUploadAlone(t *testing.T) {
	l := newLeader(t)
	l.deposed.Store(true)
	check.Is(t, "the upload", l.upload(), errDeposed)
	check.Eventually(t, "it has tried twice to abandon the crate", func() bool { return l.refused.Load() >= 3 })
	check.Equal(t, "chunks", l.crates.chunks(), chunksEach)
}

func TestARequestToASilentNodeIsNotWaitedOut(t *testing.T) {
	var asked atomic.Int32
	got, err := insist(t.Context(), readAgain, func(ctx context.Context) (string, error) {
		switch asked.Add(1) {
		case 1:
			<-ctx.Done()
			return "", ctx.Err()
		case 2:
			return "", nats.ErrNoResponders
		}
		return "answer", nil
	})
	check.OK(t, err)
	check.Equal(t, "the result", got, "answer")
}

func TestReadsPassOverABadCopyAndRenewIt(t *testing.T) {
	l := newLeader(t)
	check.OK(t, l.upload())
	crate, _ := l.crates.latest()
	// A mirror answers reads as one more copy would, and this one has only the first chunk.
	b := l.crates.bucketOf(crate)
	check.Must(l.crates.mesh.JetStream().CreateStream(t.Context(), jetstream.StreamConfig{
		Name: "poor", AllowDirect: true, MirrorDirect: true,
		Mirror: &jetstream.StreamSource{Name: b.stream(), FilterSubject: b.subject(crate, "0")},
	}))(t)
	check.Eventually(t, "a chunk has been written again", func() bool {
		l.reads()
		return l.crates.stream(b).CachedInfo().State.LastSeq > chunksEach
	})
	l.crates.awaitChunks(chunksEach)
	check.Equal(t, "faults", check.Must(l.Check(t.Context()))(t).Faults, 0)
}

func TestABucketThatDoesNotAnswerHasLostNothing(t *testing.T) {
	l := newLeader(t)
	check.OK(t, l.upload())
	crate, _ := l.crates.latest()
	check.OK(t, l.crates.mesh.JetStream().DeleteStream(t.Context(), l.crates.bucketOf(crate).stream()))
	time.AfterFunc(100*time.Millisecond, l.HangUp)
	_, err := l.Chunk(l.m.ID(), l.m.Envelope, 0)
	check.Is(t, "reading", err, store.ErrUnreached)
	check.Is(t, "reading", err, wire.Unavailable)
	check.Is(t, "mending", check.Err(l.Mend(t.Context(), store.Thorough)), store.ErrUnreached)
	check.Equal(t, "wounds", len(check.Must(l.Wounds(wire.Loss{}))(t)), 0)
}
