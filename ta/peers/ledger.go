package peers

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/replication/choice"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

const (
	// maxRecords bounds the peers with statistics. The longest idle makes way.
	maxRecords = 4096
	// A peer that lacks a body, or is slow with it, is asked for that body last
	// for passedFor. That is remembered of its latest maxPassed bodies.
	passedFor = time.Minute
	maxPassed = 16
)

// ledger has the statistics of the peers that were asked lately, in memory only.
type ledger struct {
	mu      sync.Mutex // guards all of it, and each record
	records map[keys.Domain]*record
	chance  *rand.Rand
}

type record struct {
	choice.Stats
	passed   []passing // the latest last
	protocol protocol
}

type passing struct {
	body tism.ID
	at   time.Time
}

func newLedger() *ledger {
	return &ledger{records: map[keys.Domain]*record{}, chance: rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))}
}

func (l *ledger) record(domain keys.Domain) *record {
	if l.records[domain] == nil {
		if len(l.records) >= maxRecords {
			l.dropIdlest()
		}
		l.records[domain] = &record{Stats: choice.Stats{Updated: time.Now()}}
	}
	return l.records[domain]
}

// known returns a copy of a peer's record as it stands now. It makes none, so
// only a peer that is really asked can push out another's.
func (l *ledger) known(domain keys.Domain, now time.Time) *record {
	r := l.records[domain]
	if r == nil {
		return &record{}
	}
	return &record{Stats: r.At(now), passed: r.passed}
}

func (l *ledger) dropIdlest() {
	var idlest keys.Domain
	for domain, r := range l.records {
		if idlest == "" || r.Updated.Before(l.records[idlest].Updated) {
			idlest = domain
		}
	}
	delete(l.records, idlest)
}

// errand is a request that the ledger counts as in flight. End it once.
type errand struct {
	ledger   *ledger
	record   *record
	domain   keys.Domain
	began    time.Time
	expected int64
}

func (l *ledger) begin(domain keys.Domain, expected int64) *errand {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.start(domain, expected)
}

func (l *ledger) start(domain keys.Domain, expected int64) *errand {
	r := l.record(domain)
	r.Begin(expected)
	return &errand{ledger: l, record: r, domain: domain, began: time.Now(), expected: expected}
}

func (e *errand) end(outcome choice.Outcome, size int) {
	e.ledger.mu.Lock()
	defer e.ledger.mu.Unlock()
	e.record.End(choice.Sample{Began: e.began, Ended: time.Now(), Expected: e.expected, Size: int64(size), Outcome: outcome})
}

// failure says whose fault it is that a request got no answer.
func failure(ctx context.Context) choice.Outcome {
	if errors.Is(ctx.Err(), context.Canceled) {
		return choice.Withdrawn
	}
	return choice.Failed
}

// passOver puts the errand's peer last for the rest of a body.
func (e *errand) passOver(body tism.ID) {
	e.ledger.mu.Lock()
	defer e.ledger.mu.Unlock()
	others := slices.DeleteFunc(e.record.passed, func(p passing) bool { return p.body == body })
	others = append(others, passing{body, time.Now()})
	e.record.passed = others[max(0, len(others)-maxPassed):]
}

// choose begins an errand to the best source for a chunk, in one step, so that
// chunks asked for at once see each other's load. It also returns how soon the
// runner-up could deliver.
func (l *ledger) choose(rule choice.Rule, sources []keys.Domain, body tism.ID) (*errand, time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	// One that has failed or lied is worse than one that is only slow with this body.
	var fresh, passed, unavailable []choice.Candidate
	for _, domain := range sources {
		r := l.known(domain, now)
		switch candidate := (choice.Candidate{Domain: domain, Stats: r.Stats}); {
		case !r.Available():
			unavailable = append(unavailable, candidate)
		case slices.ContainsFunc(r.passed, func(p passing) bool { return p.body == body && now.Sub(p.at) < passedFor }):
			passed = append(passed, candidate)
		default:
			fresh = append(fresh, candidate)
		}
	}
	var ranked []keys.Domain
	for _, tier := range [][]choice.Candidate{fresh, passed, unavailable} {
		ranked = append(ranked, rule.Rank(tier, tism.ChunkSize, now, l.chance)...)
	}
	runnerUp := l.known(ranked[min(1, len(ranked)-1)], now)
	return l.start(ranked[0], tism.ChunkSize), runnerUp.Ready(tism.ChunkSize)
}

// Down reports whether a peer's last request failed, and not long ago.
func (p *Pool) Down(domain keys.Domain) bool {
	p.ledger.mu.Lock()
	defer p.ledger.mu.Unlock()
	return p.ledger.known(domain, time.Now()).Down
}

// Stats returns what has been measured of a peer, or nil if it has not been asked.
func (p *Pool) Stats(domain keys.Domain) *wire.PeerStats {
	p.ledger.mu.Lock()
	defer p.ledger.mu.Unlock()
	r := p.ledger.records[domain]
	if r == nil {
		return nil
	}
	return &wire.PeerStats{
		RoundTrip: r.RoundTrip.Microseconds(), Throughput: int64(r.Throughput), InFlight: r.InFlight,
		Requests: r.Requests, Failures: r.Failures, BadChunks: r.BadChunks, Bytes: r.Bytes,
		Version: r.protocol.version, Behind: r.protocol.behind,
	}
}
