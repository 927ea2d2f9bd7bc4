package peers

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/replication/choice"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

const (
	// maxSources bounds the peers asked for one chunk.
	maxSources = 32
	// The next source is asked as well once a chunk has taken lateness times what
	// that source should need, within these bounds.
	lateness      = 4
	leastPatience = 500 * time.Millisecond
	mostPatience  = 15 * time.Second
)

// Want names a chunk, and the peers that may have it.
type Want struct {
	TISM  tism.ID
	Index int
	// Hash is what the chunk must hash to. With none, any answer is taken.
	Hash keys.Hash
	// Hearsay says that the hash is a reader's word, not the TISM's. A source is
	// then blamed for other bytes only once another has sent the right ones.
	Hearsay bool
	// Sources may have repeats, and this agent itself.
	Sources []keys.Domain
}

// Chunk fetches a chunk from the source that the pool's rule ranks best. If that
// one fails, lacks it, sends other bytes or is late, the next is asked, and the
// first good answer is taken. Chunks asked for at once spread over the sources.
func (p *Pool) Chunk(ctx context.Context, want Want) ([]byte, error) {
	left := p.others(want.Sources)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := race{want: want, answers: make(chan answer, len(left)), err: wire.NotFound.Errorf("no server has this message's body any more")}
	for len(left)+len(r.running) > 0 && ctx.Err() == nil {
		var late <-chan time.Time
		if len(left) > 0 {
			e, alternative := p.ledger.choose(p.Choice, left, want.TISM)
			left, r.running = slices.DeleteFunc(left, func(d keys.Domain) bool { return d == e.domain }), append(r.running, e)
			late = time.After(patience(alternative, len(r.running)))
			go func() { r.answers <- p.get(ctx, e, want) }() // It ends with ctx.
		}
		select {
		case <-late:
		case <-ctx.Done():
		case a := <-r.answers:
			if r.judge(ctx, a) {
				r.settle(a.from)
				return a.data, nil
			}
		}
	}
	if r.settle(nil); ctx.Err() != nil {
		return nil, wire.Unavailable.Errorf("no server sent this message's body in time")
	}
	return nil, r.err
}

// patience returns how long to wait for some requests before adding one to a
// source that should need so long. It doubles with each, because if all are late
// the fault is likely to be this agent's own line, which more would only choke.
func patience(alternative time.Duration, running int) time.Duration {
	wait := min(max(lateness*alternative, leastPatience), mostPatience)
	for range running - 1 {
		wait = min(2*wait, mostPatience)
	}
	return wait
}

func (p *Pool) others(sources []keys.Domain) (others []keys.Domain) {
	for _, source := range sources {
		if source != p.Domain && source.Check() == nil && len(others) < maxSources && !slices.Contains(others, source) {
			others = append(others, source)
		}
	}
	return others
}

type answer struct {
	from *errand
	data []byte
	err  error
}

func (p *Pool) get(ctx context.Context, e *errand, want Want) answer {
	// Less than a reader waits, so that they hear who is at fault.
	ctx, cancel := context.WithTimeout(ctx, wire.Get.Patience/3)
	defer cancel()
	conn, err := p.connect(ctx, e.domain)
	if err != nil {
		return answer{from: e, err: err}
	}
	data, err := wire.Get.Call(ctx, uncounted{conn}, wire.GetRequest{TISM: want.TISM, Index: want.Index})
	return answer{e, data, err}
}

// race is the errands for one chunk.
type race struct {
	want    Want
	answers chan answer
	// running have not answered, and suspects sent other bytes than were wanted.
	running, suspects []*errand
	err               error
}

// judge books an answer, and reports whether it is the chunk.
func (r *race) judge(ctx context.Context, a answer) bool {
	r.running = slices.DeleteFunc(r.running, func(e *errand) bool { return e == a.from })
	switch {
	case errors.Is(a.err, wire.NotFound):
		a.from.end(choice.Answered, 0)
		a.from.passOver(r.want.TISM)
	case errors.Is(a.err, wire.Invalid) && r.want.Hearsay:
		a.from.end(choice.Withdrawn, 0) // The reader may have made the index up.
		r.err = wire.AsError(a.err)
	case a.err != nil:
		a.from.end(failure(ctx), 0)
		r.err = wire.AsError(a.err)
	case r.want.Hash != keys.Hash{} && tism.HashChunk(a.data) != r.want.Hash:
		r.suspects = append(r.suspects, a.from)
		r.err = wire.Unavailable.Errorf("%s sent a damaged part of this message's body", a.from.domain)
	default:
		a.from.end(choice.Answered, len(a.data))
		return true
	}
	return false
}

// settle books the errands that are left. The winner is nil if there is none.
func (r *race) settle(winner *errand) {
	for _, e := range r.suspects {
		if winner == nil && r.want.Hearsay {
			e.end(choice.Withdrawn, 0)
		} else {
			e.end(choice.Corrupt, 0)
		}
	}
	for _, e := range r.running {
		if winner != nil && e.began.Before(winner.began) {
			e.end(choice.Overtaken, 0)
			e.passOver(r.want.TISM)
		} else {
			e.end(choice.Withdrawn, 0)
		}
	}
}
