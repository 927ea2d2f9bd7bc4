// Package hold keeps messages in memory while they are checked and sealed, within
// one budget for the whole server.
//
// Bytes are charged as they arrive, so nothing can be reserved by promising it.
// When the budget is spent, the message that has been arriving for longest gives
// way. Filling the budget and then stalling therefore keeps nobody else out.
package hold

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"time"
)

const blockSize = 64 << 10

// ErrFull says that a message has lost its place to newer ones.
var ErrFull = errors.New("too much mail is arriving at once")

// Budget is a number of bytes that messages share.
type Budget struct {
	mu       sync.Mutex // guards what follows, and every Message
	free     int64
	arriving map[*Message]struct{}
}

// NewBudget returns a budget of size bytes.
func NewBudget(size int64) *Budget {
	return &Budget{free: size, arriving: map[*Message]struct{}{}}
}

// Message is as much of a message as has been read into it.
type Message struct {
	budget  *Budget
	began   time.Time
	evict   func()
	blocks  [][]byte
	size    int64
	dropped bool
}

// Begin returns an empty message, which must be released. If it loses its place,
// evict is called, and must not block. It is to end the read under way, since
// whoever waits for that may have memory of their own.
func (b *Budget) Begin(evict func()) *Message {
	return &Message{budget: b, began: time.Now(), evict: evict}
}

// Fill adds all of r, by way of buffer. A message can lose its place only during
// Fill, and until the reader of [Message.Stream] has ended.
func (m *Message) Fill(r io.Reader, buffer []byte) error {
	var n int
	var err error
	for m.add(buffer[:n], int64(n), err != nil) {
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		n, err = r.Read(buffer)
	}
	return ErrFull
}

// add keeps some text and pays a cost, and reports whether the message still has its place.
func (m *Message) add(text []byte, cost int64, last bool) bool {
	b := m.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if m.dropped {
		return false
	}
	b.arriving[m] = struct{}{}
	m.size += cost
	for b.free -= cost; b.free < 0; {
		oldest := b.oldest()
		oldest.drop()
		oldest.evict()
	}
	if m.dropped {
		return false
	}
	if n := len(m.blocks); n == 0 || len(m.blocks[n-1])+len(text) > blockSize && len(text) > 0 {
		m.blocks = append(m.blocks, nil)
	}
	block := &m.blocks[len(m.blocks)-1]
	*block = append(*block, text...)
	if last {
		delete(b.arriving, m)
	}
	return true
}

// oldest returns the arriving message that began first, of those that have a share.
func (b *Budget) oldest() (oldest *Message) {
	for m := range b.arriving {
		if m.size > 0 && (oldest == nil || m.began.Before(oldest.began)) {
			oldest = m
		}
	}
	return oldest
}

func (m *Message) drop() {
	m.budget.free += m.size
	m.blocks, m.size, m.dropped = nil, 0, true
	delete(m.budget.arriving, m)
}

// Release gives the message's share back. Readers that are open stay good.
func (m *Message) Release() {
	m.budget.mu.Lock()
	defer m.budget.mu.Unlock()
	m.drop()
}

// Bytes returns the message in one piece, which must not be changed.
func (m *Message) Bytes() []byte {
	if len(m.blocks) > 1 {
		m.blocks = [][]byte{bytes.Join(m.blocks, nil)}
	}
	if len(m.blocks) == 0 {
		return nil
	}
	return m.blocks[0]
}

// Open returns a reader of the message from its start.
func (m *Message) Open() io.Reader {
	readers := make([]io.Reader, len(m.blocks))
	for i, block := range m.blocks {
		readers[i] = bytes.NewReader(block)
	}
	return io.MultiReader(readers...)
}
