package login

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"example.org/ums/gateways/door"
	"example.org/ums/keys"
	"example.org/ums/ua"
)

var (
	perSource = allowance{burst: 20, every: 3 * time.Second}
	perName   = allowance{burst: 10, every: 5 * time.Second}
)

const (
	// patience is how long a guess waits for its turn, if wrong ones hold it back. It
	// waits on behind those that may prove right, as a whole office's do after a restart.
	patience = 10 * time.Second
	// maxWaiting bounds the guesses that do, as each holds the memory of a session
	// even if its connection has gone.
	maxWaiting = 2048
)

// throttle decides when a password may be checked.
//
// An attempt that its source has made before is no guess, whether it was right
// or wrong, and goes ahead. Any other counts against its source and its name
// from the moment it starts, so that guessing in parallel gains nothing, and is
// forgiven if it is right. The name holds back only a source that has guesses
// of its own against it, so that strangers cannot keep a user out.
type throttle struct {
	salt    string
	waiting atomic.Int32

	mu           sync.Mutex // guards all below, and every debt
	sources      recent[netip.Prefix, *debt]
	names        recent[keys.Name, *debt]
	right, wrong recent[keys.Hash, bool] // apart, so that guesses cannot crowd out logins
	users        recent[keys.Name, bool]
	settled      chan struct{} // closed and replaced whenever a guess ends
}

func newThrottle() *throttle { return &throttle{salt: rand.Text(), settled: make(chan struct{})} }

// attempt is what the throttle keeps of a login.
type attempt struct {
	source netip.Prefix
	name   keys.Name // empty for all that cannot be a user's
	digest keys.Hash // of source, name and password
}

func (t *throttle) attempt(from net.Addr, name, password string) attempt {
	source := door.Source(from)
	digest := keys.Sum("login attempt", fmt.Appendf(nil, "%s %s %q %q", t.salt, source, name, password))
	return attempt{source, userOf(name), digest}
}

// userOf gives all the spellings of a login one name.
func userOf(login string) keys.Name {
	if len(login) > maxField {
		return ""
	}
	if address, err := keys.ParseAddress(login); err == nil {
		return address.Name()
	}
	name, _ := keys.ParseName(login)
	return name
}

// turn is leave to check an attempt. It must be settled.
type turn struct {
	attempt
	repeat bool    // it has failed before
	debts  []*debt // what it counts against, if it is a guess
}

func (t *throttle) wait(ctx context.Context, try attempt) (turn, error) {
	giveUp, late := time.After(patience), false
	ahead := t.waiting.Add(1)
	defer t.waiting.Add(-1)
	for {
		granted, delay, owing, settled := t.ask(try)
		if delay <= 0 {
			return granted, nil
		} else if ahead > maxWaiting || late && owing {
			return turn{}, ErrThrottled
		}
		select {
		case <-settled:
		case <-time.After(delay):
		case <-giveUp:
			late = true
		case <-ctx.Done():
			return turn{}, ctx.Err()
		}
	}
}

// ask gives a turn, or else the delay after which to ask again, unless another
// guess is settled before that. owing says that wrong guesses alone would cause one.
func (t *throttle) ask(try attempt) (granted turn, delay time.Duration, owing bool, settled <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if repeat := t.wrong.get(try.digest); repeat || t.right.get(try.digest) {
		return turn{attempt: try, repeat: repeat}, 0, false, nil
	}
	now := time.Now()
	source, name := debtOf(&t.sources, try.source, perSource), debtOf(&t.names, try.name, perName)
	if delay := holdBack(source, name, now); delay > 0 {
		return turn{}, delay, holdBack(source.certain(), name.certain(), now) > 0, t.settled
	}
	source.pending++
	name.pending++
	return turn{attempt: try, debts: []*debt{source, name}}, 0, false, nil
}

func holdBack(source, name *debt, now time.Time) time.Duration {
	return max(source.excess(now), min(name.excess(now), source.owed(now)))
}

// settle ends a turn with what [Accounts] said.
func (t *throttle) settle(ended turn, outcome error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	wrong := errors.Is(outcome, ua.ErrLogin)
	switch {
	case wrong:
		t.wrong.put(ended.digest, true)
	case outcome == nil:
		t.wrong.forget(ended.digest)
		t.right.put(ended.digest, true)
		t.users.put(ended.name, ended.name != "")
	}
	for _, debt := range ended.debts {
		debt.pending--
		if wrong {
			debt.charge(time.Now())
		}
	}
	if ended.debts != nil {
		close(t.settled)
		t.settled = make(chan struct{})
	}
}

// isUser reports whether someone has lately logged in by this name.
func (t *throttle) isUser(name keys.Name) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.users.get(name)
}
