// Package topology is what a campaign runs on: servers, bridges and users as real
// processes on loopback, with the links, clocks and disks that faults act on.
//
// Start with [New] or [NewCluster]. Setting up fails the test. After that, errors are returned, or given to
// [World.Fail], so that any goroutine may use the world.
package topology

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"sync"
	"testing"
	"time"

	"example.org/ums/internal/check"
)

// World is the organisations, their users and what those share.
type World struct {
	Sites   []*Site
	Users   []*User
	Targets []Target
	// Logs is a directory, which outlives a test that fails.
	Logs string

	ctx               context.Context
	fail              context.CancelCauseFunc
	began             time.Time
	patience          time.Duration
	programs, scratch string
	machines          []*Machine
	cluster           *Cluster // nil unless a site is one

	mu    sync.Mutex // guards spent
	spent map[Role]time.Duration
}

// Role is a kind of process.
type Role string

// The roles.
const (
	Servers  Role = "servers"
	Bridges  Role = "bridges"
	Commands Role = "commands"
)

// newWorld returns one with nothing in it, whose programs are in a directory.
func newWorld(t testing.TB, patience time.Duration, programs string) *World {
	w := &World{patience: patience, programs: programs, scratch: t.TempDir(), spent: map[Role]time.Duration{}, began: time.Now()}
	w.ctx, w.fail = context.WithCancelCause(t.Context())
	if deadline, set := deadlineOf(t); set {
		// The timeout itself would leave the processes running, and say nothing of them.
		timer := time.AfterFunc(time.Until(deadline)-30*time.Second, func() { w.Fail(errors.New("the test's time is up; give a longer -timeout")) })
		t.Cleanup(func() { timer.Stop() })
	}
	w.Logs = check.Must(os.MkdirTemp("", "ums-campaign-"))(t) //nolint:usetesting // It is kept after a failure.
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the logs are in %s", w.Logs)
		} else {
			check.OK(t, os.RemoveAll(w.Logs))
		}
	})
	return w
}

func deadlineOf(t testing.TB) (deadline time.Time, set bool) {
	if test, ok := t.(*testing.T); ok {
		return test.Deadline()
	}
	return deadline, false
}

// Context ends when the campaign fails, with the reason as its cause.
func (w *World) Context() context.Context { return w.ctx }

// Fail ends the campaign, unless err is nil.
func (w *World) Fail(err error) {
	if err != nil {
		w.fail(err)
	}
}

// Stamp is the present moment, as logs and the timeline show it.
func (w *World) Stamp() string {
	return fmt.Sprintf("%s +%.2fs", time.Now().Format("15:04:05.000"), time.Since(w.began).Seconds())
}

// Sleep lets time pass, and returns early with the reason if the campaign fails.
func (w *World) Sleep(d time.Duration) error {
	select {
	case <-w.ctx.Done():
	case <-time.After(d):
	}
	return context.Cause(w.ctx)
}

// Await asks what is pending until that is nothing, which is "". It gives up only
// when the answer has stayed the same for all of the world's patience.
func (w *World) Await(what string, interval time.Duration, pending func() (string, error)) error {
	for last, changed := "", time.Now(); ; {
		now, err := pending()
		switch {
		case err != nil || now == "":
			return err
		case now != last:
			last, changed = now, time.Now()
		case time.Since(changed) > w.patience:
			return fmt.Errorf("gave up waiting until %s, after %v with no progress: %s", what, w.patience, now)
		}
		if err := w.Sleep(interval); err != nil {
			return err
		}
	}
}

// Retry repeats a step until it succeeds, for as long as the world's patience.
func (w *World) Retry(what string, step func() error) error {
	var last error
	err := w.Await(what, 100*time.Millisecond, func() (string, error) {
		if last = step(); last != nil {
			return "each try fails", nil //nolint:nilerr // It is returned once patience ends.
		}
		return "", nil
	})
	return errors.Join(err, last)
}

// Bound fails the campaign unless done is called within the world's patience.
func (w *World) Bound(what string) (done func()) {
	timer := time.AfterFunc(w.patience, func() { w.Fail(fmt.Errorf("%s hangs", what)) })
	return func() { timer.Stop() }
}

// Daemons returns every server and bridge.
func (w *World) Daemons() (servers, bridges []*Daemon) {
	for _, m := range w.machines {
		servers = append(servers, m.Server)
	}
	for _, u := range w.UsersOf(Bridged) {
		bridges = append(bridges, u.Bridge)
	}
	return servers, bridges
}

// Clocks returns that of every machine.
func (w *World) Clocks() (all []*Clock) {
	for _, s := range w.Sites {
		all = append(all, s.Clock)
	}
	for _, u := range w.UsersOf(Terminal, Bridged) {
		all = append(all, u.Clock)
	}
	return all
}

// Stop kills the daemons, and returns the processor time that each role has taken.
func (w *World) Stop() map[Role]time.Duration {
	servers, bridges := w.Daemons()
	for _, d := range append(bridges, servers...) {
		d.Kill()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.spent)
}

func (w *World) charge(role Role, ended *os.ProcessState) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.spent[role] += ended.UserTime() + ended.SystemTime()
}
