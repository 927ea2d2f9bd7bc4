package store_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

func addAccount(name string) users.AddAccount {
	return users.AddAccount{Name: keys.Name(name), Quota: roomy, TokenHash: keys.Hash(keys.NewSecret())}
}

func (r *rig) accountNames() string {
	var names []string
	for _, a := range check.Sure(users.Accounts(r.Store, "")) {
		names = append(names, string(a.Name))
	}
	return strings.Join(names, " ")
}

// inOneBatch has commands queue up, in order, behind a commit that is under way.
// It returns their errors.
func (r *rig) inOneBatch(commands ...store.Command[wire.Nothing]) []error {
	errs := make([]error, len(commands))
	sample.Equal(r.t, "closing", r.Close(), nil)
	synctest.Test(r.t, func(t *testing.T) {
		s, busy := check.Sure(store.Open(r.config)), make(chan struct{})
		var callers sync.WaitGroup
		callers.Go(func() { check.Sure(store.Do(s, improvised(func(*tables.Tx) error { <-busy; return nil }))) })
		for i, command := range commands {
			synctest.Wait()
			callers.Go(func() { _, errs[i] = store.Do(s, command) })
		}
		synctest.Wait()
		close(busy)
		callers.Wait()
		sample.Equal(t, "closing", s.Close(), nil)
	})
	r.Store = check.Sure(store.Open(r.config))
	return errs
}

func TestCommandsThatWaitShareOneCommit(t *testing.T) {
	r := newRig(t)
	var commands []store.Command[wire.Nothing]
	for i := range 100 {
		commands = append(commands, addAccount(fmt.Sprint("user", i)))
	}
	sample.Equal(t, "errors", errors.Join(r.inOneBatch(commands...)...), nil)
	sample.Equal(t, "commits", r.commits.Load(), 1)
	sample.Equal(t, "accounts", len(check.Sure(users.Accounts(r.Store, ""))), 100)
}

func TestAHeavyCommandEndsItsCommit(t *testing.T) {
	r := newRig(t)
	heavy := improvised(func(tx *tables.Tx) error {
		for range tables.MaxWrites {
			tx.Schedule(tism.MaxTime, tables.EndLease, tables.OnlyRow)
		}
		return nil
	})
	sample.Equal(t, "errors", errors.Join(r.inOneBatch(addAccount("a"), heavy, addAccount("b"))...), nil)
	sample.Equal(t, "commits", r.commits.Load(), 2)
	sample.Equal(t, "accounts", r.accountNames(), "a b")
}

func failing(end func(*tables.Tx) error) improvised {
	return func(tx *tables.Tx) error {
		check.Sure(addAccount("half").Apply(tx))
		return end(tx)
	}
}

func TestFailingHalfwayChangesNothingAndSpoilsNoOther(t *testing.T) {
	for name, end := range map[string]func(*tables.Tx) error{
		"an error": func(*tables.Tx) error { return wire.Full.Errorf("no room") },
		"damage":   func(tx *tables.Tx) error { tx.TISM(tism.ID{}); return nil },
		"a panic":  func(*tables.Tx) error { panic("a mistake") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			errs := r.inOneBatch(addAccount("a"), failing(end), addAccount("b"))
			if errs[0] != nil || errs[1] == nil || errs[2] != nil {
				t.Fatalf("got %v, want only the second command to fail", errs)
			}
			sample.Equal(t, "accounts", r.accountNames(), "a b")
		})
	}
}

func TestManyFailuresMakeNoCommandRunMoreThanTwice(t *testing.T) {
	r, runs := newRig(t), 0
	commands := []store.Command[wire.Nothing]{improvised(func(*tables.Tx) error { runs++; return nil })}
	for range 50 {
		commands = append(commands, failing(func(*tables.Tx) error { return wire.Full.Errorf("no room") }))
	}
	sample.Equal(t, "the first error", r.inOneBatch(commands...)[0], nil)
	sample.Equal(t, "runs", runs, 2)
}

func TestAClosedStoreConfirmsNothing(t *testing.T) {
	r := newRig(t)
	r.reopen(func(*store.Config) { refused(r, wire.Unavailable, addAccount("late")) })
	sample.Equal(t, "accounts", r.accountNames(), "")
}
