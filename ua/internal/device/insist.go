package device

import (
	"context"
	"errors"
	"slices"
	"sync"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/replica"
)

// Insistence has the agent take a message now, or else nothing send it later. A second
// try after a failure arrives once, whatever became of the first.
type Insistence struct {
	outbox.Try
	// Note, if set, is told which message a try stands for, before that can be anywhere.
	Note func(Tx, tism.ID)
}

// trying has the tries that are under way in this process, each with a channel that is
// closed at its end.
type trying struct {
	mu   sync.Mutex // guards ends
	ends map[keys.Hash]chan struct{}
}

// begin waits for any try with the same content, which this one may or may not repeat.
func (t *trying) begin(ctx context.Context, content keys.Hash) error {
	for {
		t.mu.Lock()
		ended, busy := t.ends[content]
		if !busy {
			t.ends[content] = make(chan struct{})
		}
		t.mu.Unlock()
		if !busy {
			return nil
		}
		select {
		case <-ended:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (t *trying) end(content keys.Hash) {
	t.mu.Lock()
	defer t.mu.Unlock()
	close(t.ends[content])
	delete(t.ends, content)
}

// insist is Post for a posting that insists. The message that counts may be an earlier try's.
func (f *flushing) insist(ctx context.Context, p Posting) (Posted, error) {
	defer f.discard(p.Messages[0])
	if err := f.trying.begin(ctx, p.Insist.Content); err != nil {
		return Posted{}, err
	}
	defer f.trying.end(p.Insist.Content)
	message, resumed, err := f.try(ctx, p, true)
	if resumed && untaken(err) {
		message, _, err = f.try(ctx, p, false)
	}
	if err != nil {
		return Posted{}, err
	}
	made, err := Peek(f.Device, func(s Tx) []outbox.Delivery { return s.Deliveries(message) })
	if err != nil {
		return Posted{}, err
	}
	if slices.ContainsFunc(made, func(d outbox.Delivery) bool { return d.Status == wire.Local }) {
		f.relayed = false
		_ = f.hand(ctx) // What does not leave now waits in the outbox.
	}
	if ctx.Err() != nil {
		return Posted{}, ctx.Err() // Its sender has gone, and will try again.
	}
	open := true
	// The message is sent whatever happens here, and a failure would only have it sent again.
	f.Warn(f.Apply(func(s Tx) {
		open, _ = s.Attempted(message)
		s.EndAttempt(message)
		made = s.Deliveries(message)
	}))
	if !open {
		return Posted{}, wire.Unavailable.Errorf("another process was sending the same message; try again to send a second")
	}
	return Posted{message, made}, nil
}

// untaken reports whether the agent's answer to an earlier try's entries shows that it does
// not have them, and will not take them as they are.
func untaken(err error) bool {
	return wire.Final(err) || errors.Is(err, wire.NeedBody) || errors.Is(err, wire.Early)
}

// try offers the agent a posting's message or, if it may resume one, that of an earlier try.
// Unless it fails, that message is in the outbox.
func (f *flushing) try(ctx context.Context, p Posting, resume bool) (message tism.ID, resumed bool, _ error) {
	fresh := p.Messages[0]
	var load outbox.Load
	err := f.Update(func(s Tx) (err error) {
		if s.GoFirst(p.Addressing); resume {
			message, load, resumed = s.Resume(p.Insist.Try, fresh)
		}
		if !resumed {
			message = fresh.ID
			load, err = s.Attempt(p.Insist.Try, fresh, p.Addressing)
		}
		if p.Insist.Note != nil {
			p.Insist.Note(s, message)
		}
		return err
	})
	if err != nil {
		return message, false, err
	}
	// Chores and earlier mail go first.
	if err := f.hand(ctx); err != nil {
		return message, false, err
	}
	if len(load.Posts) == 0 {
		return message, resumed, f.Apply(func(s Tx) { s.Admit(message) })
	}
	if err := f.stalls.Before(load); err != nil {
		return message, false, err
	}
	submitted, err := wire.Submit.Call(ctx, f.Home, load.Posts)
	if !resumed && fresh.TISM.Large() && errors.Is(err, wire.NeedBody) {
		if err = f.upload(ctx, fresh.TISM); err == nil {
			submitted, err = wire.Submit.Call(ctx, f.Home, load.Posts)
		}
	}
	if err == nil {
		return message, resumed, f.Update(func(s Tx) error {
			s.Admit(message)
			return f.confirmed(s, load, submitted)
		})
	}
	// The feed may have brought the word that was lost.
	if admitted, _ := Peek(f.Device, func(s Tx) bool { _, admitted := s.Attempted(message); return admitted }); admitted {
		err = nil
	}
	return message, resumed, err
}

// discard removes the large body of a message, if nothing has come to need it.
func (d *Device) discard(message replica.Sealed) {
	if !message.TISM.Large() {
		return
	}
	needed, err := Peek(d, func(s Tx) bool { return d.keepsBody(s, message.ID) })
	if err == nil && !needed {
		err = d.removeBodies([]tism.ID{message.ID})
	}
	d.Warn(err)
}
