package session

import (
	"sync"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
)

// Passes are secrets for links that log in. They last until the program ends. The zero
// value has none.
type Passes struct {
	mu  sync.Mutex // guards all
	all map[keys.Hash]Credential
}

func passKey(pass string) keys.Hash { return keys.Sum("web pass", []byte(pass)) }

// Add returns a new pass that stands for a credential.
func (p *Passes) Add(c Credential) string {
	secret := keys.NewSecret()
	pass := codec.Text(secret[:16])
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.all == nil {
		p.all = map[keys.Hash]Credential{}
	}
	p.all[passKey(pass)] = c
	return pass
}

// Find returns the credential that a pass stands for, if any.
func (p *Passes) Find(pass string) (Credential, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c, ok := p.all[passKey(pass)]
	return c, ok
}
