package tunnel

import (
	"bytes"
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

const (
	// piece is the most that one read takes, which is about one record of TLS.
	piece = 16 << 10
	// The pauses between tries to open a stream double from the one to the other.
	firstPause = 20 * time.Millisecond
	lastPause  = 2 * time.Second
)

var errEnded = wire.NotFound.Errorf("the connection through the tree has ended")

// stream is this agent's end of one. It has one segment in flight each way.
type stream struct {
	hub *Hub
	name
	// cameBy is the neighbour through which it was opened, unless that was here.
	cameBy keys.Domain
	// local is the agent's own port, or a pipe to whoever dialled.
	local net.Conn

	ctx context.Context
	end context.CancelFunc

	mu       sync.Mutex // guards received, and is held while writing to local
	received uint64
}

// start joins a stream to a local connection, which it closes in the end.
func (h *Hub) start(n name, cameBy keys.Domain, local net.Conn) (s *stream, err error) {
	via, lost := h.config.Route(n.member)
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.ctx.Err() != nil:
		err = wire.Unavailable.Errorf("%s is stopping", h.config.Domain)
	case via == "":
		err = h.noWay(n.member)
	case h.streams[n] != nil, cameBy != "" && !h.hasRoom(n.member, cameBy):
		err = h.busy()
	}
	if err != nil {
		local.Close()
		return nil, err
	}
	s = &stream{hub: h, name: n, cameBy: cameBy, local: local}
	s.ctx, s.end = context.WithCancel(h.ctx)
	h.streams[n] = s
	pieces := make(chan []byte, wire.MaxSegment/piece)
	h.work.Go(func() { s.read(pieces) })
	h.work.Go(func() { s.send(pieces) })
	h.work.Go(func() { s.watch(lost) })
	return s, nil
}

// open has the far end take the stream. When a tree heals, one end hears of the other
// first, so it allows a few seconds for word of the way back to spread.
func (s *stream) open(ctx context.Context) error {
	for pause := firstPause; ; pause *= 2 {
		err := s.hub.forward(ctx, s.segment())
		if !errors.Is(err, wire.Early) || pause > lastPause {
			return wire.Unavailable.Wrap(err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return wire.Unavailable.Wrap(err)
		}
	}
}

// watch clears up when the stream ends, or its member is lost.
func (s *stream) watch(lost <-chan struct{}) {
	select {
	case <-lost:
		s.end()
	case <-s.ctx.Done():
	}
	s.local.Close()
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	delete(s.hub.streams, s.name)
}

// read goes on while a segment is in flight, so that the next can be full.
func (s *stream) read(pieces chan<- []byte) {
	defer close(pieces)
	buffer := make([]byte, piece)
	for {
		count, err := s.local.Read(buffer)
		if err != nil {
			return
		}
		select {
		case pieces <- bytes.Clone(buffer[:count]):
		case <-s.ctx.Done():
			return
		}
	}
}

func (s *stream) send(pieces <-chan []byte) {
	defer s.end()
	for segment := s.segment(); !segment.Last; {
		data, open := <-pieces
		for len(pieces) > 0 && len(data)+piece <= wire.MaxSegment {
			data = append(data, <-pieces...)
		}
		segment.Number, segment.Data, segment.Last = segment.Number+1, data, !open
		if s.ctx.Err() != nil || s.hub.forward(s.ctx, segment) != nil {
			return
		}
	}
}

// segment returns the one that opens the stream.
func (s *stream) segment() wire.Segment {
	return wire.Segment{From: s.hub.config.Domain, To: s.member, Stream: s.stream}
}

// receive returns once the local end has taken a segment, which slows its sender.
func (s *stream) receive(ctx context.Context, segment wire.Segment) error {
	defer context.AfterFunc(ctx, s.end)()
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case segment.Number <= s.received:
		return nil
	case segment.Number > s.received+1:
		return wire.Invalid.Errorf("segments are missing before this one")
	}
	s.received++
	if segment.Last {
		defer s.end()
	}
	if len(segment.Data) > 0 {
		if _, err := s.local.Write(segment.Data); err != nil {
			return errEnded
		}
	}
	return nil
}
