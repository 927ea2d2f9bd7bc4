package content

import (
	"sync"

	"example.org/ums/keys"
	"example.org/ums/tism"
	"example.org/ums/ua/letter"
)

// maxMemos bounds a memo, which starts afresh when it is full.
const maxMemos = 1000

// memo keeps what takes a whole part to find out, since a page is drawn anew at every
// change. It is for a few flags and sizes, and never for anything that was written.
type memo[T any] struct {
	mu    sync.Mutex
	known map[partKey]T
}

type partKey struct {
	reader  keys.Address
	message tism.ID
	number  int
}

func (c *memo[T]) of(m *message, p letter.Piece, find func() (T, error)) (T, error) {
	key := partKey{m.v.Desk.Address(), m.ID, p.Number}
	c.mu.Lock()
	found, ok := c.known[key]
	c.mu.Unlock()
	if ok {
		return found, nil
	}
	found, err := find()
	if err != nil {
		return found, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil || len(c.known) == maxMemos {
		c.known = map[partKey]T{}
	}
	c.known[key] = found
	return found, nil
}
