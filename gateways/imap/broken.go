package imap

import (
	"maps"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/tism"
)

// brokenTime is how long a message that broke off is not tried again.
const brokenTime = 2 * time.Minute

// broken has the messages that lately failed in the middle of being sent. That
// can only end the connection. When the client comes back for the same message
// it is refused at the start, and so gets on with the others.
type broken struct {
	mu       sync.Mutex // guards what follows
	failures map[holding]failure
}

// holding is a message as one user has it.
type holding struct {
	user    keys.Address
	message tism.ID
}

type failure struct {
	err error
	at  time.Time
}

func (b *broken) note(id holding, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failures == nil {
		b.failures = map[holding]failure{}
	}
	maps.DeleteFunc(b.failures, func(_ holding, f failure) bool { return time.Since(f.at) > brokenTime })
	b.failures[id] = failure{err, time.Now()}
}

// check returns what went wrong with a message, if that was lately.
func (b *broken) check(id holding) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if f := b.failures[id]; time.Since(f.at) <= brokenTime {
		return f.err
	}
	return nil
}
