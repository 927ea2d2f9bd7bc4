package fetch

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/replication/choice"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/quest"
)

const (
	// patience is how long a piece is asked for again, of sources that may come back.
	patience     = 20 * time.Second
	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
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

// fetch gets a piece from the best source that will give it, or from only.
func (p *pool) fetch(ctx context.Context, piece quest.Piece, only *replica) arrival {
	var (
		failure error
		giveUp  time.Time
	)
	tried := map[*replica]bool{}
	for pause := firstPause; ctx.Err() == nil; {
		r, err := p.begin(piece, only, tried)
		switch {
		case err != nil:
			return arrival{err: err}
		case r != nil:
			var data []byte
			if data, failure = p.request(ctx, r, piece); failure == nil {
				return arrival{offset: piece.Offset, data: data, sender: r}
			}
			tried[r] = true
			continue
		case giveUp.IsZero():
			giveUp = time.Now().Add(patience)
		case time.Now().After(giveUp):
			return arrival{err: fmt.Errorf("no source of the file answers: %w", failure)}
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
		pause = min(2*pause, longestPause)
		clear(tried)
	}
	return arrival{err: ctx.Err()}
}

// begin picks a source, and counts the request against it. It returns none if all
// have been tried, and an error if all are out.
func (p *pool) begin(piece quest.Piece, only *replica, tried map[*replica]bool) (*replica, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if only != nil && only.out != nil {
		return nil, only.out
	}
	ranked := p.rank()
	for _, r := range ranked {
		if !tried[r] && (only == nil || r == only) {
			r.stats.Begin(int64(piece.Length))
			return r, nil
		}
	}
	if len(ranked) == 0 {
		return nil, p.replicas["0"].out
	}
	return nil, nil
}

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
