package peers

import (
	"time"

	"example.org/ums/keys"
	"example.org/ums/replication/choice"
)

// Rank orders some peers by the pool's rule, the best first, for a request whose
// answer has about size bytes.
func (p *Pool) Rank(domains []keys.Domain, size int64) []keys.Domain {
	l := p.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	candidates := make([]choice.Candidate, len(domains))
	now := time.Now()
	for i, domain := range domains {
		candidates[i] = choice.Candidate{Domain: domain, Stats: l.known(domain, now).Stats}
	}
	return p.Choice.Rank(candidates, size, now, l.chance)
}
