package fetch

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/replication/choice"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/quest"
)

var errGone = errors.New("the file is no longer offered where the answer came from; ask again, and get one of the new answers")

// replica is a source, and how it has done.
type replica struct {
	ask   Source
	stats choice.Stats
	// out is why it is asked no more.
	out error
}

// pool chooses among the sources. They have no domains here, so numbers stand in.
type pool struct {
	rule choice.Rule

	mu       sync.Mutex // guards what follows, and the replicas' fields
	replicas map[keys.Domain]*replica
	chance   *rand.Rand
	lastTook time.Duration // of the latest piece that came
}

func newPool(job Job) *pool {
	p := &pool{
		rule:     choice.Rule{Model: job.Model, Preset: job.Preset, Priority: []keys.Domain{"0"}},
		replicas: map[keys.Domain]*replica{},
		chance:   rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())),
	}
	for i, source := range job.Sources {
		p.replicas[keys.Domain(strconv.Itoa(i))] = &replica{ask: source}
	}
	return p
}

// ranked returns the sources that are still in, the best first.
func (p *pool) ranked() []*replica {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.rank()
}

func (p *pool) rank() (ranked []*replica) {
	var candidates []choice.Candidate
	for name, r := range p.replicas {
		if r.out == nil {
			candidates = append(candidates, choice.Candidate{Domain: name, Stats: r.stats})
		}
	}
	for _, name := range p.rule.Rank(candidates, quest.MaxPiece, time.Now(), p.chance) {
		ranked = append(ranked, p.replicas[name])
	}
	return ranked
}

// spent says why there is nobody left to ask, if that is so.
func (p *pool) spent(only *replica) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case only != nil:
		return only.out
	case len(p.rank()) == 0:
		return p.replicas["0"].out
	}
	return nil
}

// begin picks the best source that is eligible, if any is, and counts a request against it.
func (p *pool) begin(piece quest.Piece, eligible func(*replica) bool) *replica {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range p.rank() {
		if eligible(r) {
			r.stats.Begin(int64(piece.Length))
			return r
		}
	}
	return nil
}

// lateAfter is how long a piece may take before another source is asked for it too.
// It follows the last piece, so that a slow line of the user's own is not choked.
func (p *pool) lateAfter() time.Duration {
	const lateness, least, unmeasured = 4, 2 * time.Second, 5 * time.Second
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lastTook == 0 {
		return unmeasured
	}
	return max(lateness*p.lastTook, least)
}

// request asks a source that begin has picked, and books the outcome.
func (p *pool) request(ctx context.Context, r *replica, piece quest.Piece) ([]byte, error) {
	sample := choice.Sample{Began: time.Now(), Expected: int64(piece.Length)}
	data, err := r.ask(ctx, piece)
	sample.Ended, sample.Size = time.Now(), int64(len(data))
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case err == nil && len(data) != piece.Length:
		sample.Outcome, err, r.out = choice.Corrupt, ErrCorrupt, ErrCorrupt
	case err == nil:
		p.lastTook = sample.Ended.Sub(sample.Began)
	case errors.Is(context.Cause(ctx), errOvertaken):
		sample.Outcome = choice.Failed // Otherwise priority would try it first for every piece.
	case ctx.Err() != nil:
		sample.Outcome = choice.Withdrawn
	case errors.Is(err, wire.NotFound), errors.Is(err, wire.Expired), errors.Is(err, wire.Closed):
		sample.Outcome, r.out = choice.Failed, errGone
	case wire.Final(err):
		sample.Outcome, r.out = choice.Failed, err
	default:
		sample.Outcome = choice.Failed
	}
	r.stats.End(sample)
	return data, err
}
