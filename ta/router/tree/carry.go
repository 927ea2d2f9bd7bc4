package tree

import (
	"context"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

const (
	// beat is how often each end of an idle link renews it, or tries again.
	beat = time.Second
	// maxMisses is how many requests in a row may fail before the link does.
	maxMisses = 3
	// breather is the wait for a neighbour that has no room for frames.
	breather = 20 * time.Millisecond
)

func (l *link) send(frame []byte) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case len(frame) > MaxFrame:
		l.end(errOversize)
	case l.out.weight > maxBacklog:
		l.end(errBehind)
	case l.alive():
		if l.out.push(frame); l.out.weight > crowded && l.room == nil {
			l.room = make(chan struct{})
		}
		l.toSend.raise()
	}
	return l.alive()
}

func (l *link) awaitRoom(ctx context.Context) {
	l.mu.Lock()
	room := l.room
	l.mu.Unlock()
	if room != nil {
		select {
		case <-room:
		case <-time.After(time.Until(l.manners.spell())):
		case <-l.ctx.Done():
		case <-ctx.Done():
		}
	}
}

// transmit sends a link's frames and renews its lease, and returns why it cannot go on.
func (t *Tree) transmit(l *link) error {
	for misses := 0; l.alive(); {
		carriage := t.load(l)
		taken, err := ask(l.ctx, t.config.Peers, l.neighbour, wire.Carry, carriage)
		more, pause := l.toSend, beat
		switch count := taken - carriage.First; {
		case err != nil:
			if misses++; misses == maxMisses || wire.Final(err) {
				t.hangUp(l, err)
				return err
			}
			more = nil
		case count == 0 && len(carriage.Frames) > 0:
			misses, more, pause = 0, nil, breather
		default:
			if misses = 0; !l.confirm(count) {
				return wire.Invalid.Errorf("it confirms frames that were not sent")
			}
		}
		select {
		case <-more:
		case <-time.After(pause):
		case <-l.ctx.Done():
		}
	}
	return nil
}

// hangUp drops a connection that has gone silent, so that the next use dials.
func (t *Tree) hangUp(l *link, err error) {
	if l.alive() && !wire.Final(err) {
		t.config.Peers.Forget(l.neighbour)
	}
}

func (t *Tree) load(l *link) wire.Carriage {
	t.mu.Lock()
	defer t.mu.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	carriage := wire.Carriage{Branch: l.branch, First: l.out.first, Frames: l.out.batch()}
	if l.direction == towardsChild {
		carriage.Depth = t.level()
	}
	return carriage
}

// confirm lets go of frames that the neighbour has taken, if there are so many.
func (l *link) confirm(count uint64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if count > uint64(len(l.out.frames)) {
		return false
	}
	if l.out.drop(int(count)); l.out.weight <= crowded && l.room != nil {
		close(l.room)
		l.room = nil
	}
	if len(l.out.frames) > 0 {
		l.toSend.raise()
	}
	return true
}

// Carry serves [wire.Carry].
func (t *Tree) Carry(ctx context.Context, from keys.Domain, carriage wire.Carriage) (uint64, error) {
	if len(carriage.Frames) > wire.MaxItems {
		return 0, wire.TooLarge.Errorf("a request may carry %d frames", wire.MaxItems)
	}
	t.mu.Lock()
	if s := t.suit; s.isPressedAt(from) && s.branch == carriage.Branch {
		// The parent's first request has overtaken its reply to the graft.
		t.mu.Unlock()
		select {
		case <-s.done:
		case <-ctx.Done():
			return 0, wire.Unavailable.Wrap(ctx.Err())
		}
		t.mu.Lock()
	}
	l := t.links[from]
	known := l != nil && l.branch == carriage.Branch
	if known && l == t.parent {
		t.settle(carriage.Depth)
	}
	t.mu.Unlock()
	if known && wire.Final(t.consent(from)) {
		l.end(errShunned)
	}
	if !known || !l.alive() {
		return 0, wire.NotFound.Errorf("%s has let go of this branch", t.config.Domain)
	}
	return l.receive(carriage)
}

// receive takes the frames that are new, if there is room.
func (l *link) receive(carriage wire.Carriage) (taken uint64, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if carriage.First > l.in.next() {
		return 0, wire.Invalid.Errorf("frames are missing before these")
	}
	if had := l.in.next() - carriage.First; had < uint64(len(carriage.Frames)) && l.in.weight <= crowded {
		for _, frame := range carriage.Frames[had:] {
			l.in.push(frame)
		}
		l.toHandle.raise()
	}
	return l.in.next(), nil
}

// arrived takes the next frames for the handler.
func (l *link) arrived() [][]byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	frames := l.in.batch()
	l.in.drop(len(frames))
	return frames
}
