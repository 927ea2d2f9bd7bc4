package presence

import (
	"testing"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func newTestHall() (*hall, *time.Time) {
	now := time.Now()
	return newHall(func() time.Time { return now }), &now
}

func seatNumbered(n int) wire.Attendance {
	return wire.Attendance{Session: wire.Session{byte(n), byte(n >> 8)}, Lease: []byte{1}, Listen: true}
}

// heavy returns a post of 64 KiB. The hall checks no signatures.
func heavy(n int) []target.Item {
	return []target.Item{{Entry: target.Entry{Header: target.Header{Time: tism.Time(n)}, Box: box}}}
}

var box = make([]byte, target.MaxBox)

func TestSeatsAreBoundedPagedAndLapse(t *testing.T) {
	h, now := newTestHall()
	for n := range maxOfParty {
		sample.Equal(t, "attending", h.attend(Party{Account: "alice", Key: keys.Public{byte(n)}}, seatNumbered(n)), nil)
	}
	sample.Equal(t, "one too many", sample.KindOf(h.attend(Party{Account: "alice"}, seatNumbered(maxOfParty))), wire.Full)
	sample.Equal(t, "a renewal", h.attend(Party{Account: "alice"}, seatNumbered(0)), nil)
	*now = now.Add(time.Second)
	sample.Equal(t, "someone else", h.attend(Party{Agent: "b.example"}, seatNumbered(0)), nil)
	count := func() (leases int) {
		for page := h.present(target.ID{}, 0); ; page = h.present(target.ID{}, page.Next) {
			if leases += len(page.Leases); page.Next == 0 {
				return leases
			}
		}
	}
	sample.Equal(t, "leases", count(), maxOfParty+1)
	*now = now.Add(wire.SeatTerm - time.Second)
	sample.Equal(t, "leases that last", count(), 1)
	*now = now.Add(time.Second)
	h.tidy()
	sample.Equal(t, "what is left", len(h.seats)+len(h.held), 0)
}

func TestSlowListenersCostBoundedMemory(t *testing.T) {
	const listeners, posts = 50, 100
	h, now := newTestHall()
	alice := Party{Account: "alice"}
	for n := range listeners {
		sample.Equal(t, "attending", h.attend(alice, seatNumbered(n)), nil)
	}
	var request wire.ListenRequest
	for n := range posts {
		h.spread(target.ID{}, heavy(n), "")
		heard, _, err := h.heard(alice, request)
		sample.Equal(t, "one who keeps up misses nothing", err == nil && len(heard.Items) == 1 && heard.Next == request.After+1, true)
		request.After = heard.Next
	}
	sample.Equal(t, "within the bound", h.buffered <= maxBuffered+listeners*heavy(0)[0].Weight(), true)
	heard, _, err := h.heard(alice, wire.ListenRequest{Session: seatNumbered(1).Session})
	sample.Equal(t, "a slow one can tell its loss", err == nil && heard.Next > uint64(len(heard.Items)), true)
	*now = now.Add(maxWait + 1)
	h.tidy()
	sample.Equal(t, "what waits", h.buffered, 0)
}

func TestStrangersLeaveSeatsForOthers(t *testing.T) {
	h, _ := newTestHall()
	seated := 0
	for n := range maxSeats {
		a, domain := seatNumbered(n), byte(n/maxOfParty)
		a.Target = target.ID{domain}
		if h.attend(Party{Agent: keys.Domain(rune('a' + domain)), Stranger: true}, a) == nil {
			seated++
		}
	}
	sample.Equal(t, "strangers seated", seated, maxOfStrangers)
	sample.Equal(t, "a user", h.attend(Party{Account: "alice"}, seatNumbered(0)), nil)
	sample.Equal(t, "a linked peer", h.attend(Party{Agent: "b.example"}, seatNumbered(0)), nil)
}
