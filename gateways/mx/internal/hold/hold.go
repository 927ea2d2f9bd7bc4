// Package hold keeps messages in memory while they are checked, within one
// budget for the whole server.
//
// Bytes are charged as they arrive, so nothing can be reserved by promising it.
// When the budget is spent, the message that is arriving most slowly gives way.
// Filling the budget and then stalling therefore keeps nobody else out.
package hold

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"time"
)

const blockSize = 64 << 10

// ErrFull says that a message has lost its place to faster ones.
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
	blocks  [][]byte
	size    int64
	dropped bool
}

// Begin returns an empty message, which must be released.
func (b *Budget) Begin() *Message { return &Message{budget: b, began: time.Now()} }

// Fill adds all of r, by way of buffer. Only during Fill can a message lose its place.
func (m *Message) Fill(r io.Reader, buffer []byte) error {
	b := m.budget
	b.mu.Lock()
	b.arriving[m] = struct{}{}
	b.mu.Unlock()
	for {
		n, err := r.Read(buffer)
		if !m.add(buffer[:n], err != nil) {
			return ErrFull
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (m *Message) add(p []byte, last bool) bool {
	b := m.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if m.dropped {
		return false
	}
	m.size += int64(len(p))
	for b.free -= int64(len(p)); b.free < 0; {
		b.slowest().drop()
	}
	if m.dropped {
		return false
	}
	if n := len(m.blocks); n == 0 || len(m.blocks[n-1])+len(p) > blockSize {
		m.blocks = append(m.blocks, nil)
	}
	block := &m.blocks[len(m.blocks)-1]
	*block = append(*block, p...)
	if last {
		delete(b.arriving, m)
	}
	return true
}

// slowest returns the arriving message that has taken longest for each byte.
func (b *Budget) slowest() (slowest *Message) {
	now, worst := time.Now(), -1.0
	for m := range b.arriving {
		if pace := now.Sub(m.began).Seconds() / float64(m.size); m.size > 0 && pace > worst {
			slowest, worst = m, pace
		}
	}
	return slowest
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
