package bus

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire/link"
)

func TestHandlerLearnsLaneKeyAndOperation(t *testing.T) {
	s := start(t, Config{Handle: func(_ context.Context, r Request) []byte {
		return fmt.Appendf(nil, "%s %s %s %s", r.Lane, r.Key, r.Op, r.Body)
	}})
	for _, lane := range link.Lanes() {
		signer := newSigner()
		got, err := request(t, dial(t, s, lane, signer), "chunk.put", []byte("body"))
		if want := fmt.Sprintf("%s %s chunk.put body", lane, signer.Public()); err != nil || string(got) != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestBodiesOfEverySizeCross(t *testing.T) {
	conn := dial(t, start(t, Config{}), link.Device, newSigner())
	for _, size := range []int{0, 1, smallReply + 1, link.MaxPayload} {
		body := bytes.Repeat([]byte("\r\n\x00"), size)[:size]
		if got, err := request(t, conn, "echo", body); err != nil || !bytes.Equal(got, body) {
			t.Errorf("%d bytes came back as %d: %v", size, len(got), err)
		}
	}
}

func TestFaultyHandlerFailsOnlyItsRequest(t *testing.T) {
	s := start(t, Config{Handle: func(_ context.Context, r Request) []byte {
		switch r.Op {
		case "panic":
			panic("on purpose")
		case "huge":
			return make([]byte, link.MaxPayload+1)
		}
		return r.Body
	}})
	conn := dial(t, s, link.Device, newSigner())
	for _, op := range []string{"panic", "huge"} {
		if _, err := request(t, conn, op, nil); !errors.Is(err, link.ErrFailed) {
			t.Errorf("%s: %v", op, err)
		}
	}
	wantEcho(t, conn)
}

func TestWakeReachesEveryConnectionOfOneKey(t *testing.T) {
	s := start(t, Config{})
	alice, bob := newSigner(), newSigner()
	other := loggedIn(t, s, link.Device, bob)
	other.say("SUB %s 2\r\nPING", link.WakeSubject(bob.Public()))
	other.expect("PONG")

	var channels []<-chan struct{}
	for range 2 {
		wakes, err := dial(t, s, link.Device, alice).Wakes()
		if err != nil {
			t.Fatal(err)
		}
		channels = append(channels, wakes)
	}
	s.Wake(newSigner().Public())
	s.Wake(alice.Public())
	for _, wakes := range channels {
		await(t, "a wake", wakes)
	}
	other.say("PING")
	other.expect("PONG")
}

func TestCloseEndsClientsAndWaitsForHandlers(t *testing.T) {
	entered := make(chan struct{})
	var returned atomic.Bool
	s := start(t, Config{Handle: func(ctx context.Context, _ Request) []byte {
		close(entered)
		<-ctx.Done()
		returned.Store(true)
		return nil
	}})
	conn := dial(t, s, link.Device, newSigner())
	failed := make(chan error)
	go func() { _, err := request(t, conn, "wait", nil); failed <- err }()
	await(t, "the handler", entered)
	s.Close()
	if !returned.Load() {
		t.Error("Close returned before the handler")
	}
	if err := await(t, "the request", failed); !errors.Is(err, link.ErrClosed) {
		t.Error(err)
	}
	await(t, "Done", conn.Done())
}

func TestStartExplainsABadAddress(t *testing.T) {
	s := start(t, Config{})
	config := s.config
	config.Listen = s.Address()
	if _, err := Start(config); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("a port in use: %v", err)
	}
	for _, config.Listen = range []string{"127.0.0.1", "127.0.0.1:x", "127.0.0.1:65536"} {
		if _, err := Start(config); err == nil || !strings.Contains(err.Error(), config.Listen) {
			t.Errorf("%s: %v", config.Listen, err)
		}
	}
}

func TestClosedConnectionsLeaveNothingBehind(t *testing.T) {
	s := start(t, Config{})
	for _, lane := range link.Lanes() {
		conn := dial(t, s, lane, newSigner())
		wantEcho(t, conn)
		if s.Connections() == 0 {
			t.Error("an open connection is not counted")
		}
		conn.Close()
	}
	greeted(t, s, newSigner()).conn.Close()
	check.Eventually(t, "the roster is empty", func() bool {
		r := s.roster
		left := r.sweep(time.Now())
		r.mu.Lock()
		defer r.mu.Unlock()
		left += len(r.bySocket) + len(r.byID) + len(r.byKey) + len(r.arrivals)
		for _, lane := range r.lanes {
			left += len(lane.keys) + len(lane.addresses) + len(lane.total.members) + lane.total.inFlight + lane.total.bytes
		}
		return left == 0
	})
	s.Close()
	check.Eventually(t, "all goroutines have stopped", func() bool {
		var stacks strings.Builder
		_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1)
		return !strings.Contains(stacks.String(), "nats-io")
	})
}

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		start(b, Config{}).Close()
	}
}

func BenchmarkDial(b *testing.B) {
	s := start(b, Config{})
	for b.Loop() {
		dial(b, s, link.Device, newSigner()).Close()
	}
}

func BenchmarkEcho(b *testing.B) {
	for _, load := range []struct{ size, callers int }{{256, 1}, {256, 256}, {256 << 10, 16}} {
		b.Run(fmt.Sprintf("%dB-by-%d", load.size, load.callers), func(b *testing.B) {
			conn := dial(b, start(b, Config{Limits: limit(link.Device, Limits{})}), link.Device, newSigner())
			body := make([]byte, load.size)
			var sent atomic.Int64
			var callers sync.WaitGroup
			b.SetBytes(int64(load.size))
			b.ResetTimer()
			for range load.callers {
				callers.Go(func() {
					for sent.Add(1) <= int64(b.N) {
						if _, err := conn.Request(b.Context(), "echo", body); err != nil {
							b.Error(err)
							return
						}
					}
				})
			}
			callers.Wait()
		})
	}
}
