package state

import (
	"strings"
	"sync"

	"example.org/ums/keys"
)

// Blinded stands for a name in the keys of the cache, and does not show it.
type Blinded [16]byte

// How many names a blinder remembers, and how long each may be.
const (
	maxRemembered = 256
	maxName       = 64
)

// Blinder hides names. It remembers the latest, since filing one message asks for the
// same few some dozens of times. It is safe for concurrent use.
type Blinder struct {
	secret keys.Secret

	mu     sync.Mutex // guards recent
	recent map[string]Blinded
}

// NewBlinder returns the blinder of a device's secret.
func NewBlinder(secret keys.Secret) *Blinder {
	return &Blinder{secret: secret, recent: map[string]Blinded{}}
}

// Blind gives the same for the same name.
func (b *Blinder) Blind(name string) Blinded {
	b.mu.Lock()
	defer b.mu.Unlock()
	if blinded, ok := b.recent[name]; ok {
		return blinded
	}
	derived := b.secret.Derive("blind", []byte(name))
	if len(b.recent) == maxRemembered {
		clear(b.recent)
	}
	if len(name) <= maxName {
		b.recent[strings.Clone(name)] = Blinded(derived[:])
	}
	return Blinded(derived[:])
}
