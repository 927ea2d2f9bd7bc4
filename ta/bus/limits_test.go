package bus

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire/link"
)

func TestRequestsOverQuotaAreBusy(t *testing.T) {
	for what, quota := range map[string]Quota{
		"in flight": {InFlight: 2},
		"bytes":     {Bytes: 10},
		"rate":      {Requests: Rate{PerSecond: 1e-6, Burst: 2}},
	} {
		for whose, limits := range map[string]Limits{"key": {PerKey: quota}, "address": {PerAddress: quota}, "lane": {Total: quota}} {
			t.Run(what+" by "+whose, func(t *testing.T) {
				g := newGate()
				s := start(t, Config{Handle: g.handle, Limits: limit(link.Peer, limits)})
				signer := newSigner()
				first := loggedIn(t, s, link.Peer, signer)
				for range 2 {
					first.ask("wait", "1", "12345")
					await(t, "the handler", g.entered)
				}
				// A new connection brings no new quota.
				first.conn.Close()
				check.Eventually(t, "it is closed", func() bool { return s.Connections() == 0 })
				again := loggedIn(t, s, link.Peer, signer)
				again.ask("echo", "2", "x")
				again.expectReply("2", link.StatusBusy)

				other, want := loggedIn(t, s, link.Peer, newSigner()), link.StatusBusy
				if whose == "key" {
					want = link.StatusOK
				}
				other.ask("echo", "3", "x")
				other.expectReply("3", want)
				wantEcho(t, dial(t, s, link.Device, signer))

				if close(g.open); what != "rate" {
					wantEcho(t, dial(t, s, link.Peer, signer))
				}
			})
		}
	}
}

func TestRequestSizeIsBoundedByLane(t *testing.T) {
	s := start(t, Config{Limits: limit(link.Peer, Limits{MaxRequest: 10})})
	if _, err := request(t, dial(t, s, link.Peer, newSigner()), "echo", make([]byte, 11)); !errors.Is(err, link.ErrTooLarge) {
		t.Error(err)
	}
	guest := loggedIn(t, s, link.Guest, newSigner())
	guest.ask("echo", "1", strings.Repeat("x", 64<<10+1))
	guest.expectReply("1", link.StatusTooLarge)
	guest.ask("echo", "2", strings.Repeat("x", 64<<10))
	guest.expectReply("2", link.StatusOK)
}

func TestFloodersAreCutAndOthersServed(t *testing.T) {
	large := strings.Repeat("x", link.MaxPayload)
	for name, flood := range map[string]struct {
		times int
		send  func(*raw) bool
	}{
		"busy":      {20_000, func(r *raw) bool { return r.ask("wait", "1", "") }},
		"too large": {100, func(r *raw) bool { return r.ask("echo", "1", large) }},
		"malformed": {20_000, func(r *raw) bool { return r.say("PUB %secho 0\r\n", r.requests) }},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, Config{Handle: newGate().handle})
			honest := []*link.Conn{dial(t, s, link.Guest, newSigner()), dial(t, s, link.Device, newSigner())}
			flooder := loggedIn(t, s, link.Guest, newSigner())
			var sender sync.WaitGroup
			defer sender.Wait()
			sender.Go(func() {
				for range flood.times {
					if !flood.send(flooder) {
						return
					}
				}
			})
			for _, conn := range honest {
				wantEcho(t, conn)
			}
			flooder.expectCut()
			for _, conn := range honest {
				wantEcho(t, conn)
			}
		})
	}
}

// throng makes one request from each of many goroutines, all of which must pass.
func throng(t *testing.T, conn *link.Conn, callers int, op string, body []byte) *sync.WaitGroup {
	group := new(sync.WaitGroup)
	for range callers {
		group.Go(func() {
			if _, err := request(t, conn, op, body); err != nil {
				t.Error(err)
			}
		})
	}
	return group
}

func TestAWholeWindowRunsAtOnce(t *testing.T) {
	for _, load := range []struct{ callers, size int }{{256, 0}, {32, 256 << 10}} {
		g := newGate()
		conn := dial(t, start(t, Config{Handle: g.handle}), link.Device, newSigner())
		callers := throng(t, conn, load.callers, "wait", make([]byte, load.size))
		for range load.callers {
			await(t, "a handler", g.entered)
		}
		close(g.open)
		callers.Wait()
	}
}

func TestHonestCrowdIsSlowedAndNeverCut(t *testing.T) {
	var handled atomic.Int64
	s := start(t, Config{
		Limits: limit(link.Device, Limits{PerKey: Quota{Requests: Rate{PerSecond: 1000, Burst: 200}}}),
		Handle: func(context.Context, Request) []byte { handled.Add(1); return nil },
	})
	throng(t, dial(t, s, link.Device, newSigner()), 1000, "count", nil).Wait()
	if got := handled.Load(); got != 1000 {
		t.Errorf("%d requests were handled", got)
	}
}

// heldBytes is what the server counts against the key of r's connection.
func heldBytes(s *Server, r *raw) int {
	s.roster.mu.Lock()
	defer s.roster.mu.Unlock()
	return s.roster.byID[r.id].groups[0].bytes
}

func TestSlowReaderLosesNothingAndDelaysNobody(t *testing.T) {
	const replies = 40
	large := make([]byte, link.MaxPayload)
	g := newGate()
	s := start(t, Config{
		Limits: limit(link.Device, Limits{PerKey: Quota{Bytes: 8 << 20}, Total: Quota{Bytes: 8 << 20}}),
		Handle: func(ctx context.Context, r Request) []byte { g.handle(ctx, r); return large },
	})
	signer := newSigner()
	slow := loggedIn(t, s, link.Device, signer)
	for range replies {
		slow.ask("wait", "1", "")
		await(t, "the handler", g.entered)
	}
	close(g.open)
	check.Eventually(t, "replies are held back", func() bool { return heldBytes(s, slow) > 16<<20 })

	sibling := loggedIn(t, s, link.Device, signer)
	sibling.ask("more", "1", "")
	sibling.expectReply("1", link.StatusBusy)
	throng(t, dial(t, s, link.Device, newSigner()), 4, "more", nil).Wait()

	for range replies {
		slow.expectReply("1", link.StatusOK)
		if _, err := io.CopyN(io.Discard, slow.lines, link.MaxPayload); err != nil {
			t.Fatal(err)
		}
	}
}

func TestQueueOfAClientThatNeverReadsIsBounded(t *testing.T) {
	const replies = 8000 // twice what the socket and the queue hold together
	reply := make([]byte, smallReply)
	var handled atomic.Int64
	s := start(t, Config{
		Limits: limit(link.Device, Limits{}),
		Handle: func(context.Context, Request) []byte { handled.Add(1); return reply },
	})
	deaf := loggedIn(t, s, link.Device, newSigner())
	for range replies {
		deaf.ask("more", "1", "")
	}
	check.Eventually(t, "every handler has run", func() bool { return handled.Load() == replies })
	throng(t, dial(t, s, link.Device, newSigner()), 1, "more", nil).Wait()
	if queued := s.queued(deaf.id); queued == 0 || queued > maxPending {
		t.Errorf("%d bytes are queued", queued)
	}
}
