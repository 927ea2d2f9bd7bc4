package target

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/tism"
)

// Change is what an owner alters in a live target. A zero field leaves its term.
type Change struct {
	Strategy tism.Routine
	// Goal is as in [Options].
	Goal time.Duration
	// Home takes the place of the first home, which is then no home unless it is
	// also among AddMirrors.
	Home                    keys.Domain
	AddMirrors, DropMirrors []keys.Domain
	// Quorum, if not given, stays; but one that was the usual for the old homes
	// becomes the usual for the new.
	Quorum int
	// MaxSize may point to zero, which lifts the limit.
	MaxSize *int64
}

// Apply returns terms as the change leaves them, with the same serial.
func (c Change) Apply(t Terms, l Lifetime) (Terms, error) {
	if t.Phase != Open {
		return t, ErrClosed
	}
	for _, gone := range c.DropMirrors {
		if !slices.Contains(t.Mirrors, gone) {
			return t, fmt.Errorf("%s is not a mirror of the target", gone)
		}
	}
	usual, home := t.Quorum == UsualQuorum(len(t.Homes())), cmp.Or(c.Home, t.Home)
	if slices.Contains(c.AddMirrors, home) {
		return t, fmt.Errorf("%s is the home, and so cannot be a mirror too", home)
	}
	if l.Unstored && home != t.Home {
		return t, errors.New("a target that stores nothing cannot move")
	}
	var mirrors []keys.Domain
	for _, mirror := range slices.Concat(t.Mirrors, c.AddMirrors) {
		if mirror != home && !slices.Contains(c.DropMirrors, mirror) && !slices.Contains(mirrors, mirror) {
			mirrors = append(mirrors, mirror)
		}
	}
	if t.Home, t.Mirrors = home, mirrors; usual {
		t.Quorum = UsualQuorum(len(t.Homes()))
	}
	if t.Quorum = cmp.Or(c.Quorum, t.Quorum); c.Strategy != tism.None && c.Strategy != t.Strategy.Routine {
		t.Strategy = tism.Strategy{Routine: c.Strategy}
	}
	if c.MaxSize != nil {
		t.MaxSize = *c.MaxSize
	}
	var err error
	t.Strategy, err = t.Strategy.WithGoal(c.Goal)
	return t, cmp.Or(err, t.Check(), l.Suits(t))
}
