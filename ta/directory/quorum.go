package directory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/wire"
)

// Quorums says that each key has N owners, of which R must answer a get and W a put.
type Quorums struct{ N, R, W int }

// DefaultQuorums lets any one owner be away.
var DefaultQuorums = Quorums{N: 3, R: 2, W: 2}

// MaxOwners bounds N.
const MaxOwners = 9

// Check refuses quorums with which a get could miss a confirmed put.
func (q Quorums) Check() error {
	switch {
	case q.N < 1 || q.N > MaxOwners:
		return fmt.Errorf("the number of replicas, N, is %d, and must be from 1 to %d", q.N, MaxOwners)
	case q.R < 1 || q.R > q.N || q.W < 1 || q.W > q.N:
		return fmt.Errorf("the quorums R and W are %d and %d, and must be from 1 to N, which is %d", q.R, q.W, q.N)
	case q.R+q.W <= q.N:
		return fmt.Errorf("the quorums R and W are %d and %d, and together must be more than N, which is %d, or a get could miss a put", q.R, q.W, q.N)
	}
	return nil
}

// writes returns W for a key with this many owners. It shrinks last, since it is the
// number of disks that a confirmed put is on.
func (q Quorums) writes(owners int) int { return min(q.W, owners) }

// reads returns R for a key with this many owners: enough to meet every put.
func (q Quorums) reads(owners int) int {
	if owners >= q.N {
		return q.R
	}
	return owners - q.writes(owners) + 1
}

const (
	// The pauses between attempts double from the first to the last.
	firstPause = 25 * time.Millisecond
	lastPause  = 2 * time.Second
	// firstDoubt is how long an attempt waits for the other owners once one has failed
	// or disagreed. It doubles too, so that slow owners get their time in the end.
	firstDoubt = 2 * time.Second
)

// answer is what one owner said.
type answer[A any] struct {
	from  Member
	value A
	vote  wire.Vote
	err   error
	// counted says that it is of the quorum.
	counted bool
}

// poll is one question to the owners of an arc.
type poll[A any] struct {
	*Node
	arc    ring.Arc
	quorum func(owners int) int
	// linger is how long to wait for the other owners once there is a quorum.
	linger time.Duration
	ask    func(context.Context, *view, Member) (A, wire.Vote, error)
}

// run asks until a quorum has voted alike, and returns all the answers that came.
func (p poll[A]) run(ctx context.Context) ([]answer[A], error) {
	deadline := p.tasks.Elapsed() + Patience
	for pause, doubt := firstPause, firstDoubt; ; pause, doubt = min(2*pause, lastPause), min(2*doubt, Patience) {
		answers, err := p.attempt(ctx, deadline, doubt)
		if !errors.Is(err, wire.Unavailable) || p.tasks.Elapsed()+pause >= deadline || !p.tasks.Sleep(ctx, pause) {
			return answers, err
		}
	}
}

func (p poll[A]) attempt(ctx context.Context, deadline, doubt time.Duration) ([]answer[A], error) {
	v := p.currentView()
	if v == nil {
		return nil, errNoMembers
	}
	owners := v.ring.Owners(p.arc)
	pending := make([]answer[A], len(owners))
	join := p.tasks.Fork(len(owners), func(ctx context.Context, i int) {
		a := &pending[i]
		a.from = v.members[owners[i]]
		a.value, a.vote, a.err = p.ask(ctx, v, a.from)
	})

	answers, failures, reached := make([]answer[A], 0, len(owners)), []answer[A](nil), false
	for range owners {
		i, ok := join(ctx, deadline-p.tasks.Elapsed())
		if !ok {
			break
		}
		if pending[i].err != nil {
			failures = append(failures, pending[i])
			if err := refusal(failures, len(owners)-p.quorum(len(owners))); err != nil && !reached {
				return nil, err
			}
			deadline = min(deadline, p.tasks.Elapsed()+doubt)
			continue
		}
		answers = append(answers, pending[i])
		switch {
		case reached:
		case p.count(answers, len(owners)):
			if reached = true; p.linger == 0 {
				return answers, nil
			}
			deadline = p.tasks.Elapsed() + p.linger
		case !slices.Equal(pending[i].vote, owners):
			deadline = min(deadline, p.tasks.Elapsed()+doubt)
		}
	}
	if !reached {
		return nil, shortfall(answers, failures, p.quorum(len(owners)), len(owners))
	}
	return answers, nil
}

// count reports whether the latest answer completes a quorum, and marks those in it.
// The voters may know other owners than this node does, and then need their own number.
func (p poll[A]) count(answers []answer[A], owners int) bool {
	vote, votes := answers[len(answers)-1].vote, 0
	for i, a := range answers {
		if answers[i].counted = slices.Equal(a.vote, vote) && slices.Contains(vote, a.from.Domain); answers[i].counted {
			votes++
		}
	}
	return votes >= max(p.quorum(owners), p.quorum(len(vote)))
}

// refusal returns an owner's reason, if more have refused than can be spared.
func refusal[A any](failures []answer[A], spare int) error {
	for _, f := range failures {
		switch kind, _ := errors.AsType[wire.Kind](f.err); kind {
		case wire.Invalid, wire.Expired, wire.Early, wire.TooLarge, wire.Full, wire.DiskFull:
			if spare--; spare < 0 {
				return fmt.Errorf("%s: %w", f.from.Domain, f.err)
			}
		}
	}
	return nil
}

func shortfall[A any](answers, failures []answer[A], need, owners int) error {
	cause := "the others did not answer in time"
	switch {
	case len(failures) > 0 && strings.Contains(failures[0].err.Error(), string(failures[0].from.Domain)):
		cause = failures[0].err.Error()
	case len(failures) > 0:
		cause = fmt.Sprintf("%s: %v", failures[0].from.Domain, failures[0].err)
	case len(answers) >= need:
		cause = "they are still handing over, or disagree on who the members are"
	}
	return wire.Unavailable.Errorf("the directory needs %d of the %d servers that keep this key, and %d answered (%s)", need, owners, len(answers), cause)
}
