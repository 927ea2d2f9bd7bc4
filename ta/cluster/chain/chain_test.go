package chain

import (
	"bytes"
	"context"
	"errors"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/cluster/mesh/meshtest"
)

func newLog(t *testing.T) *Log {
	l := New(meshtest.Single(t)(), keys.NewSecret())
	meshtest.Retry(t, "the log is made", l.Create)
	return l
}

// readTo returns the items up to a record, or the error that ends the reading.
func readTo(t *testing.T, r *Reader, seq uint64) (items []string, failure error) {
	check.Eventually(t, "the log is read", func() bool {
		for more := true; more && failure == nil; {
			var batches []Batch
			var err error
			batches, more, err = r.Next(t.Context())
			for _, batch := range batches {
				for _, item := range batch.Items {
					items = append(items, string(item))
				}
			}
			if errors.Is(err, ErrBroken) || errors.Is(err, ErrTrimmed) || errors.Is(err, ErrNewer) {
				failure = err
			}
		}
		return failure != nil || r.tip.Seq >= seq
	})
	return items, failure
}

// claim reads on until the claim is taken, since a leader renews its lease meanwhile.
func claim(t *testing.T, r *Reader, node string) (w *Writer) {
	check.Eventually(t, node+" leads", func() bool {
		check.OK(t, check.Err(readTo(t, r, 0)))
		w, _ = r.Claim(t.Context(), node, 1)
		return w != nil
	})
	t.Cleanup(w.Resign)
	return w
}

func write(w *Writer, item string) error {
	return w.Write([]byte(item), func(uint64) error { return nil })
}

func TestItemsOfAnySizeAreReadInOrder(t *testing.T) {
	t.Parallel()
	l := newLog(t)
	w := claim(t, l.Read(Position{}), "a")
	want := []string{"first", string(bytes.Repeat([]byte("large"), partSize/2)), "last"}
	for _, item := range want {
		check.OK(t, write(w, item))
	}
	got, err := readTo(t, l.Read(Position{}), w.Position().Seq)
	check.OK(t, err)
	check.Equal(t, "the items are those written", len(got) == 3 && got[0] == want[0] && got[1] == want[1] && got[2] == want[2], true)
}

func TestADeposedLeaderCanNeitherWriteNorAnswer(t *testing.T) {
	t.Parallel()
	l := newLog(t)
	old := claim(t, l.Read(Position{}), "old")
	check.OK(t, errors.Join(write(old, "before"), old.Hold(t.Context())))
	heir := claim(t, l.Read(Position{}), "heir")
	applied := false
	check.Is(t, "the old leader's write", old.Write([]byte("stale"), func(uint64) error { applied = true; return nil }), ErrOvertaken)
	check.Equal(t, "it took effect", applied, false)
	check.Is(t, "the old leader's hold", old.Hold(t.Context()), ErrOvertaken)
	old.Resign()
	check.OK(t, write(heir, "after"))
	r := l.Read(Position{})
	check.Same(t, "the log", check.Must(readTo(t, r, heir.Position().Seq))(t), []string{"before", "after"})
	check.Equal(t, "the leader", r.Tip().Leader, "heir")
}

func TestALeaseThatWasNotRenewedHoldsNothing(t *testing.T) {
	t.Parallel()
	paused := &Writer{life: t.Context(), sent: time.Now().Add(-Lease)}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	check.Is(t, "the hold", paused.Hold(ctx), context.Canceled)
}

func TestARecordWhoseAnswerWasLostIsTakenOnce(t *testing.T) {
	t.Parallel()
	l := newLog(t)
	sealed := l.seal(record{Version: keys.Current})
	for range 2 {
		check.OK(t, l.place(t.Context(), 0, sealed))
	}
	check.Is(t, "another record in its place", l.place(t.Context(), 0, l.seal(record{Version: keys.Current})), ErrOvertaken)
	meshtest.Retry(t, "the extent is known", func(ctx context.Context) error {
		extent, err := l.Extent(ctx)
		check.Equal(t, "there is one record", err != nil || extent.Last == 1, true)
		return err
	})
}

func TestABatchThatWasNeverFinishedIsDropped(t *testing.T) {
	t.Parallel()
	l := newLog(t)
	check.Must(l.append(t.Context(), Position{}, record{Rule: Rule{1, "old", 1}, Part: []byte("half"), More: true}))(t)
	r := l.Read(Position{})
	check.OK(t, check.Err(readTo(t, r, 1)))
	check.Equal(t, "the position amid a batch", r.Position().Seq, 0)
	w := claim(t, r, "heir")
	check.OK(t, write(w, "whole"))
	check.Same(t, "the log", check.Must(readTo(t, l.Read(Position{}), w.Position().Seq))(t), []string{"whole"})
}

func TestAFailureToApplyEndsTheTermBeforeTheBatch(t *testing.T) {
	t.Parallel()
	w := claim(t, newLog(t).Read(Position{}), "a")
	failure, at := errors.New("the disk failed"), uint64(0)
	check.Is(t, "the write", w.Write([]byte("x"), func(seq uint64) error { at = seq; return failure }), failure)
	check.Is(t, "the next write", write(w, "y"), failure)
	check.Equal(t, "the position", w.Position().Seq, at-1)
}

func TestALeaderWhoseDiskHangsLetsItsLeaseGo(t *testing.T) {
	t.Parallel()
	w := claim(t, newLog(t).Read(Position{}), "a")
	check.OK(t, w.Write([]byte("x"), func(uint64) error {
		w.mu.Lock()
		w.unsettled[0].at = time.Now().Add(-Stall)
		w.mu.Unlock()
		check.Eventually(t, "the term has ended", func() bool { return w.Context().Err() != nil })
		return nil
	}))
	check.Is(t, "its cause", context.Cause(w.Context()), ErrStalled)
}

func TestAReaderStopsAtALogThatDoesNotGoOn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		second func(l *Log, first Position) []byte
		want   error
	}{
		"damaged": {func(l *Log, first Position) []byte {
			sealed := l.seal(record{Version: keys.Current, Prev: first.Hash})
			sealed[len(sealed)/2]++
			return sealed
		}, ErrBroken},
		"forked": {func(l *Log, _ Position) []byte { return l.seal(record{Version: keys.Current, Prev: keys.Hash{1}}) }, ErrBroken},
		"newer": {func(l *Log, first Position) []byte {
			return l.seal(record{Version: keys.Current + 1, Prev: first.Hash})
		}, ErrNewer},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLog(t)
			first := check.Must(l.append(t.Context(), Position{}, record{}))(t)
			check.OK(t, l.place(t.Context(), first.Seq, c.second(l, first)))
			r := l.Read(Position{})
			check.Is(t, "the reading", check.Err(readTo(t, r, 2)), c.want)
			check.Equal(t, "where it stops", r.Position(), first)
		})
	}
}

func TestAReaderBehindTheTrimmingIsTold(t *testing.T) {
	t.Parallel()
	l := newLog(t)
	at := []Position{{}}
	for i := range 4 {
		at = append(at, check.Must(l.append(t.Context(), at[i], record{}))(t))
	}
	meshtest.Retry(t, "the log is trimmed", func(ctx context.Context) error { return errors.Join(l.Trim(ctx, 0), l.Trim(ctx, 3)) })
	check.Is(t, "reading from 1", check.Err(readTo(t, l.Read(at[1]), 4)), ErrTrimmed)
	check.Is(t, "reading from 2", check.Err(readTo(t, l.Read(at[2]), 4)), nil)
}

func TestAReaderAheadOfTheLogStops(t *testing.T) {
	t.Parallel()
	r := newLog(t).Read(Position{Seq: 7})
	check.Eventually(t, "the loss is believed", func() bool {
		r.moved, r.checked = time.Time{}, time.Time{}
		if !r.doubted.IsZero() {
			r.doubted = r.doubted.Add(-lostAfter)
		}
		_, _, err := r.Next(t.Context())
		return errors.Is(err, ErrBroken)
	})
}
