package login

import (
	"context"
	"io"
	"sync"

	"golang.org/x/sync/semaphore"

	"example.org/ums/keys"
)

// A message takes some megabytes while it is sealed, whatever its size. So beyond
// its first smallMessage bytes it needs one of a few turns.
const (
	smallMessage    = 64 << 10
	allTurns        = 32
	turnsPerAccount = 4
)

// turns has the turns of all accounts together, and of each.
type turns struct {
	all *semaphore.Weighted

	mu       sync.Mutex // guards accounts
	accounts map[keys.Address]*semaphore.Weighted
}

func newTurns() *turns {
	return &turns{all: semaphore.NewWeighted(allTurns), accounts: map[keys.Address]*semaphore.Weighted{}}
}

func (t *turns) of(account keys.Address) *semaphore.Weighted {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.accounts[account] == nil {
		t.accounts[account] = semaphore.NewWeighted(turnsPerAccount)
	}
	return t.accounts[account]
}

// Paced is a message that waits for a turn once it proves large. Meanwhile the rest
// of it stays with the client.
type Paced struct {
	ctx     context.Context
	message io.Reader
	read    int
	// needed are the turns yet to be taken, in order.
	needed, taken []*semaphore.Weighted
}

// Pace returns the message that an account is handing over. Call Done once it is stored.
func (g *Gate) Pace(ctx context.Context, account keys.Address, message io.Reader) *Paced {
	return &Paced{ctx: ctx, message: message, needed: []*semaphore.Weighted{g.turns.of(account), g.turns.all}}
}

func (p *Paced) Read(buffer []byte) (int, error) {
	for p.read >= smallMessage && len(p.needed) > 0 {
		if err := p.needed[0].Acquire(p.ctx, 1); err != nil {
			return 0, err
		}
		p.taken, p.needed = append(p.taken, p.needed[0]), p.needed[1:]
	}
	n, err := p.message.Read(buffer)
	p.read += n
	return n, err
}

// Done gives up the turn, if one was taken.
func (p *Paced) Done() {
	for _, turn := range p.taken {
		turn.Release(1)
	}
	p.needed, p.taken = nil, nil
}
