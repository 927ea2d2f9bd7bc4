package conduit

import (
	"context"
	"net"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"example.org/ums/internal/codec"
	"example.org/ums/ta/cluster/tie"
)

const (
	// window bounds what one node holds of one connection.
	window = 128 << 10
	// A connection reads with the small buffer until it has more to say than fits.
	smallPiece = 1 << 10
	largePiece = 32 << 10
	// lastWord is how long what is on its way may take to be read, once its sender has gone.
	lastWord = 30 * time.Second
)

// stream is one node's end of one connection.
type stream struct {
	tie  *tie.Tie
	id   uint64
	room *semaphore.Weighted // at the other node
	news chan struct{}
	life context.Context
	end  context.CancelFunc

	mu      sync.Mutex // guards what follows
	arrived []byte
	quiet   bool
}

func newStream(t *tie.Tie, id uint64) *stream {
	s := &stream{tie: t, id: id, room: semaphore.NewWeighted(window), news: make(chan struct{}, 1)}
	s.life, s.end = context.WithCancel(t.Context())
	return s
}

func (s *stream) send(next segment) error {
	next.Stream = s.id
	return s.tie.Send(codec.Encode(next))
}

// take never waits.
func (s *stream) take(next segment) {
	s.room.Release(int64(next.Taken))
	s.mu.Lock()
	s.arrived, s.quiet = append(s.arrived, next.Data...), s.quiet || next.Quiet
	s.mu.Unlock()
	if next.Gone {
		s.end()
	}
	s.stir()
}

func (s *stream) stir() {
	select {
	case s.news <- struct{}{}:
	default:
	}
}

// forward sends what it reads, until that fails or the stream ends.
func (s *stream) forward(from net.Conn) {
	for buffer := make([]byte, smallPiece); ; {
		n, err := from.Read(buffer)
		if n > 0 && (s.room.Acquire(s.life, int64(n)) != nil || s.send(segment{Data: buffer[:n]}) != nil) || err != nil {
			return
		}
		if n == smallPiece && len(buffer) == smallPiece {
			buffer = make([]byte, largePiece)
		} else if n < smallPiece && len(buffer) == largePiece {
			buffer = make([]byte, smallPiece)
		}
	}
}

// deliver writes what arrives, until that fails or all is written.
func (s *stream) deliver(to net.Conn) {
	defer context.AfterFunc(s.life, func() { _ = to.SetWriteDeadline(time.Now().Add(lastWord)) })()
	for taken := 0; ; {
		select {
		case <-s.news:
		case <-s.life.Done():
		}
		s.mu.Lock()
		data, last := s.arrived, s.quiet || s.life.Err() != nil
		s.arrived = nil
		s.mu.Unlock()
		if len(data) > 0 {
			if _, err := to.Write(data); err != nil {
				return
			}
		}
		if last {
			return
		}
		if taken += len(data); taken >= window/4 {
			_ = s.send(segment{Taken: taken}) // If the trunk has ended, so has the stream.
			taken = 0
		}
	}
}
