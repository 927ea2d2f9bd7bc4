package chain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"example.org/ums/internal/codec"
)

const (
	// Lease is how long after reading a leader's last record another node may claim.
	Lease = 4 * time.Second
	// held is how long after sending it the leader counts on that, as clocks differ in rate.
	held = Lease - Lease/10
	// renewal is the longest pause between a leader's records.
	renewal = time.Second
	// Endurance is how long a leader tries to append one record. JetStream's elections
	// take up to nine seconds.
	Endurance = 12 * time.Second
	// Stall is how long a node's disk may take over one commit before it counts as hung.
	Stall = 30 * time.Second

	// partSize keeps a record within any server's limit.
	partSize = 768 << 10
	// A batch takes no further item once it has so many, or so many bytes.
	batchItems = 1024
	batchBytes = 4 << 20
)

var errEnded = errors.New("the term has ended")

// ErrStalled marks a commit that has taken longer than [Stall].
var ErrStalled = errors.New("this node's disk has not finished a commit for half a minute")

// Writer appends a leader's batches and renews its lease. It is safe for concurrent use.
type Writer struct {
	log  *Log
	jobs chan *job
	life context.Context
	end  context.CancelCauseFunc
	done chan struct{}

	mu  sync.Mutex // guards what follows
	tip Position
	// sent is when the latest record that was taken first went out, and renewed is closed
	// when that changes.
	sent    time.Time
	renewed chan struct{}
	// unsettled has the batches with items that are not yet applied here, in order.
	unsettled []*written
}

type job struct {
	item  []byte
	batch *written // nil if it failed
	done  chan struct{}
}

// written is a batch in the log.
type written struct {
	before  Position
	seq     uint64
	waiting int
	at      time.Time
}

func startWriter(log *Log, claim Position, sent time.Time) *Writer {
	w := &Writer{log: log, jobs: make(chan *job), done: make(chan struct{}), tip: claim, sent: sent, renewed: make(chan struct{})}
	w.life, w.end = context.WithCancelCause(context.Background())
	go w.run()
	return w
}

// Context ends, with the cause, once nothing more can be written.
func (w *Writer) Context() context.Context { return w.life }

// Write appends an item, with whatever others wait, and then calls apply with the number
// of their batch. If that fails the term ends, as this node no longer has what the log says.
func (w *Writer) Write(item []byte, apply func(seq uint64) error) error {
	j := &job{item: item, done: make(chan struct{})}
	select {
	case w.jobs <- j:
		<-j.done
	case <-w.life.Done():
	}
	if j.batch == nil {
		return context.Cause(w.life)
	}
	if err := apply(j.batch.seq); err != nil {
		w.end(err)
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	j.batch.waiting--
	w.unsettled = slices.DeleteFunc(w.unsettled, func(b *written) bool { return b.waiting == 0 })
	return nil
}

// Hold returns nil while no other node can be leading. It waits while that is in doubt.
func (w *Writer) Hold(ctx context.Context) error {
	for w.life.Err() == nil {
		w.mu.Lock()
		sent, renewed := w.sent, w.renewed
		w.mu.Unlock()
		// The monotonic clock stands still while a machine is suspended, and the wall clock
		// can be set back. Both must agree.
		if now := time.Now(); now.Sub(sent) < held && now.Round(0).Sub(sent) < held {
			return nil
		}
		select {
		case <-renewed:
		case <-w.life.Done():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return context.Cause(w.life)
}

// Position returns the place up to which every item has been applied here.
func (w *Writer) Position() Position {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.unsettled) > 0 {
		return w.unsettled[0].before
	}
	return w.tip
}

// Resign ends the term. Unless it has ended already, it tells the other nodes, which then
// need not wait for the lease to run out.
func (w *Writer) Resign() {
	w.end(errEnded)
	<-w.done
	if !errors.Is(context.Cause(w.life), ErrOvertaken) {
		ctx, cancel := context.WithTimeout(context.Background(), renewal)
		defer cancel()
		rule := w.tip.Rule
		rule.Leader = ""
		_, _ = w.log.append(ctx, w.tip, record{Rule: rule}) // If it fails, they wait.
	}
}

func (w *Writer) run() {
	defer close(w.done)
	for w.life.Err() == nil {
		var jobs []*job
		select {
		case first := <-w.jobs:
			jobs = w.gather(first)
		case <-time.After(renewal - time.Since(w.sent)):
		case <-w.life.Done():
			return
		}
		batch, err := w.append(jobs)
		if err != nil {
			w.end(err)
		}
		for _, j := range jobs {
			j.batch = batch
			close(j.done)
		}
		if w.stalled() {
			w.end(ErrStalled)
		}
	}
}

// stalled reports whether to renew the lease would only keep a working node from leading.
func (w *Writer) stalled() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.unsettled) > 0 && time.Since(w.unsettled[0].at) > Stall
}

// gather takes the jobs that are waiting already, and waits for none.
func (w *Writer) gather(first *job) []*job {
	jobs := []*job{first}
	for size := len(first.item); len(jobs) < batchItems && size < batchBytes; {
		select {
		case j := <-w.jobs:
			jobs, size = append(jobs, j), size+len(j.item)
		default:
			return jobs
		}
	}
	return jobs
}

// append writes the jobs as one batch or, given none, only renews the lease.
func (w *Writer) append(jobs []*job) (*written, error) {
	var rest []byte
	if len(jobs) > 0 {
		items := make([][]byte, len(jobs))
		for i, j := range jobs {
			items[i] = j.item
		}
		rest = codec.Encode(items)
	}
	at, sent := w.tip, time.Time{}
	for more := true; more; {
		part := rest[:min(len(rest), partSize)]
		rest, sent = rest[len(part):], time.Now()
		more = len(rest) > 0
		ctx, cancel := context.WithTimeout(w.life, Endurance)
		next, err := w.log.append(ctx, at, record{Rule: at.Rule, Part: part, More: more})
		if cancel(); errors.Is(err, ErrOvertaken) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("the log has no majority: %w", err)
		}
		at = next
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	batch := &written{w.tip, at.Seq, len(jobs), time.Now()}
	if len(jobs) > 0 {
		w.unsettled = append(w.unsettled, batch)
	}
	close(w.renewed)
	w.tip, w.sent, w.renewed = at, sent, make(chan struct{})
	return batch, nil
}
