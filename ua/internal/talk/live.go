package talk

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/live"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/shelf"
)

const (
	// liveBuffer is how many live posts wait here. Any more wait at the agent.
	liveBuffer = 64
	// seatPatience is how long a listener waits to be known to live targets' homes.
	seatPatience = 2 * time.Second
)

// earshot listens to the user's live targets, with a goroutine for each.
type earshot struct {
	device *device.Device
	heard  chan Event
	closed context.Context
	stop   func()

	mu    sync.Mutex // guards what follows
	seats map[target.ID]func()
	ended sync.WaitGroup
}

func newEarshot(ctx context.Context, d *device.Device) *earshot {
	e := &earshot{device: d, heard: make(chan Event, liveBuffer)}
	e.closed, e.stop = context.WithCancel(context.WithoutCancel(ctx))
	return e
}

// tune listens to the live targets of a survey, and to no others.
func (e *earshot) tune(ctx context.Context, s survey) {
	patience := time.After(seatPatience)
	for _, seated := range e.move(s) {
		select {
		case <-seated.Done():
		case <-ctx.Done():
		case <-patience:
			return
		}
	}
}

// move returns, for each new seat, what ends once it is taken or refused.
func (e *earshot) move(s survey) (taken []context.Context) {
	e.mu.Lock()
	defer e.mu.Unlock()
	seats := map[target.ID]func(){}
	for _, scene := range s.scenes {
		id := scene.Target.ID
		if !scene.Target.Descriptor.Unstored || scene.dismissed || e.closed.Err() != nil {
			continue
		}
		if seats[id] = e.seats[id]; seats[id] == nil {
			ctx, leave := context.WithCancel(e.closed)
			seated, ready := context.WithCancel(ctx)
			seats[id], taken = leave, append(taken, seated)
			e.ended.Go(func() { defer ready(); e.listen(ctx, scene.Venue, ready) })
		}
		delete(e.seats, id)
	}
	for _, leave := range e.seats {
		leave()
	}
	e.seats = seats
	return taken
}

func (e *earshot) listen(ctx context.Context, in Venue, ready func()) {
	err := live.Listen(ctx, e.device, in.Target, func() error { ready(); return nil }, func(p live.Post) error {
		select {
		case e.heard <- Event{Kind: Posted, In: in.String(), Post: e.postOf(in, p)}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	if ctx.Err() == nil {
		e.device.Warn(fmt.Errorf("missing what is said in %q: %w", in, err))
	}
}

func (e *earshot) postOf(in Venue, heard live.Post) Post {
	p := Post{
		ID: heard.ID, In: in.String(), Time: heard.ID.Time().Std(), From: heard.Author.Address, Trust: heard.AuthorTrust, Origin: heard.Origin,
		Own: e.device.Self.Is(heard.Sender.Address) && heard.SenderTrust == people.Verified, Unstored: true,
	}
	if heard.Origin != "" {
		p.From, p.Trust = keys.Address(heard.From), people.Unsigned
	}
	if heard.Origin != "" || heard.Sender != heard.Author {
		p.Via, p.ViaTrust = heard.Sender.Address, heard.SenderTrust
	}
	p.Parent, _ = shelf.TextNamed(heard.Parent)
	p.Fill(tism.Summary{Type: tism.Text, Subject: heard.Subject}, strings.NewReader(heard.Text))
	return p
}

// drain adds the posts that are waiting to some events.
func (e *earshot) drain(events []Event) []Event {
	for range len(e.heard) {
		events = append(events, <-e.heard)
	}
	return events
}

func (e *earshot) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stop()
	e.ended.Wait()
}
