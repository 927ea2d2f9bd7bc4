package tie

import (
	"bytes"
	"context"
	"iter"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/cluster/mesh"
	"example.org/ums/ta/cluster/mesh/meshtest"
)

// faulty is a mesh that tells each body as often as copies says.
type faulty struct {
	*mesh.Mesh
	copies func() int
}

func (f faulty) Tell(subject string, body []byte) (err error) {
	for range f.copies() {
		err = f.Mesh.Tell(subject, body)
	}
	return err
}

// Call outwaits a busy machine.
func (f faulty) Call(ctx context.Context, subject string, body []byte) ([]byte, error) {
	return f.Mesh.Call(context.WithoutCancel(ctx), subject, body)
}

func once() int { return 1 }

func pair(ctx context.Context, t *testing.T, copies func() int) (dialled, accepted *Tie) {
	node, ties := meshtest.Single(t), make(chan *Tie, 16)
	a, b := faulty{node(), copies}, faulty{node(), copies}
	check.OK(t, Listen(ctx, a, a.Subject("tie"), func(t *Tie) { ties <- t }))
	dialled = check.Must(Dial(t.Context(), b, b.Subject("tie")))(t)
	return dialled, <-ties
}

func TestMessagesArriveOnceAndInOrderDespiteLossesAndRepeats(t *testing.T) {
	var mu sync.Mutex
	chance, faults := rand.New(rand.NewPCG(1, 2)), 24
	a, b := pair(t.Context(), t, func() int {
		mu.Lock()
		defer mu.Unlock()
		if faults == 0 || chance.IntN(8) > 0 {
			return 1
		}
		faults--
		return 2 * (faults % 2)
	})
	const count = 150
	message := func(i int) []byte { return []byte(strconv.Itoa(i)) }
	var work sync.WaitGroup
	for _, end := range []*Tie{a, b} {
		work.Go(func() {
			for i := range count {
				check.Is(t, "sending", end.Send(message(i)), nil)
			}
		})
		work.Go(func() {
			next, stop := iter.Pull(end.Messages())
			defer stop()
			for i := range count {
				if got, _ := next(); !bytes.Equal(got, message(i)) {
					t.Errorf("message %d is %.8q", i, got)
					end.Close()
					return
				}
			}
		})
	}
	work.Wait()
	mu.Lock()
	defer mu.Unlock()
	check.Equal(t, "faults left", faults, 0)
}

func TestMoreThanAWindowGetsThrough(t *testing.T) {
	a, b := pair(t.Context(), t, once)
	const size, count = 1 << 20, window>>20 + 1
	go func() {
		for range count {
			_ = a.Send(make([]byte, size)) // What fails is missed below.
		}
	}()
	got := 0
	for message := range b.Messages() {
		if got += len(message); got == size*count {
			break
		}
	}
	check.Equal(t, "the bytes that came", got, size*count)
}

func TestALostLastMessageIsSentAgain(t *testing.T) {
	var lose atomic.Bool
	a, b := pair(t.Context(), t, func() int {
		if lose.Load() {
			return 0
		}
		return 1
	})
	lose.Store(true)
	check.OK(t, a.Send([]byte("kick")))
	lose.Store(false)
	next, stop := iter.Pull(b.Messages())
	defer stop()
	got, _ := next()
	check.Equal(t, "the message", string(got), "kick")
}

func TestATieEndsWithItsListener(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	dialled, _ := pair(ctx, t, once)
	stop()
	<-dialled.Context().Done()
	check.Is(t, "sending", dialled.Send([]byte("late")), ErrEnded)
}

func TestBothEndsGiveUpOnSilence(t *testing.T) {
	t.Parallel()
	a, b := pair(t.Context(), t, func() int { return 0 })
	for _, end := range []*Tie{a, b} {
		<-end.Context().Done()
		check.Is(t, "sending", end.Send([]byte("late")), ErrEnded)
	}
}
