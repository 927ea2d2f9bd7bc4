// Package leaving does what follows when an account is disabled or removed: it tells the
// agents whose targets the account read, and erases the account a step at a time.
//
// Call [Desk.Run]. What is left to do is in the store, and each step can be repeated, so a
// crash loses nothing.
package leaving

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/erasure"
	"example.org/ums/ta/store/farewellbook"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const (
	// The wait between tries is a quarter of the time since the last news, within these bounds.
	minRetry = time.Second
	maxRetry = 15 * time.Minute
	// domainsAtOnce bounds the agents that are told at a time.
	domainsAtOnce = 16
)

// Config is what a desk needs.
type Config struct {
	Domain keys.Domain
	Key    keys.Public
	Store  *store.Store
	Peers  *peers.Pool
	Files  Files
	// Withdraw takes out of the directory what the agent has put there for a removed account.
	Withdraw func(keys.Name) error
	Clock    func() time.Time
	Log      *slog.Logger
}

// Desk is safe for concurrent use.
type Desk struct {
	Config
	farewells, removals chan struct{}
}

// New returns a desk that does nothing in the background until it is run.
func New(config Config) *Desk {
	return &Desk{config, make(chan struct{}, 1), make(chan struct{}, 1)}
}

// Notice says that there may be new work. It never blocks.
func (d *Desk) Notice() {
	for _, news := range []chan struct{}{d.farewells, d.removals} {
		select {
		case news <- struct{}{}:
		default:
		}
	}
}

// Run works until ctx ends.
func (d *Desk) Run(ctx context.Context) {
	var work sync.WaitGroup
	work.Go(func() { d.repeat(ctx, d.farewells, maxRetry, d.tellAll) })
	d.repeat(ctx, d.removals, minRetry, d.eraseAll)
	work.Wait()
}

// repeat makes a pass at each piece of news, and again for as long as one leaves something to do.
func (d *Desk) repeat(ctx context.Context, news <-chan struct{}, longest time.Duration, pass func(context.Context) (more bool, _ error)) {
	for since := time.Now(); ; {
		var again <-chan time.Time
		more, err := pass(ctx)
		if err != nil && ctx.Err() == nil {
			d.Log.Error("cannot go on with a disabled or removed account", "error", err)
		}
		if more || err != nil {
			again = time.After(min(max(time.Since(since)/4, minRetry), longest))
		}
		select {
		case <-ctx.Done():
			return
		case <-news:
			since = time.Now()
		case <-again:
		}
	}
}

func (d *Desk) eraseAll(ctx context.Context) (bool, error) {
	names, err := erasure.Removing(d.Store)
	for _, name := range names {
		_, failed := d.Erase(ctx, name)
		err = errors.Join(err, failed)
	}
	return len(names) > 0, err
}

// Erase carries on with a removal until it is done, has to wait for the queue, or ctx ends.
func (d *Desk) Erase(ctx context.Context, name keys.Name) (wire.Remains, error) {
	if err := d.Withdraw(name); err != nil {
		return wire.Remains{}, err
	}
	if err := d.Files.Remove(ctx, name); err != nil {
		return wire.Remains{}, err
	}
	for ctx.Err() == nil {
		step, err := store.Do(d.Store, erasure.Erase{Name: name})
		for _, post := range step.Undelivered {
			d.Log.Warn("mail from a removed account was not delivered", "user", name, "message", post.TISM, "domain", post.To, "reason", post.Reason.Kind)
		}
		if err != nil || step.Remains != (wire.Remains{}) {
			return step.Remains, err
		}
	}
	return wire.Remains{}, nil
}

func (d *Desk) tellAll(ctx context.Context) (bool, error) {
	all, err := users.Farewells(d.Store)
	if err != nil {
		return false, err
	}
	byDomain := map[keys.Domain][]farewellbook.Owed{}
	for _, o := range all {
		byDomain[o.To] = append(byDomain[o.To], o)
	}
	var telling errgroup.Group
	telling.SetLimit(domainsAtOnce)
	for _, owed := range byDomain {
		telling.Go(func() error { return d.tell(ctx, owed) })
	}
	return len(all) > 0, telling.Wait()
}

// tell tries the farewells for one agent, until that is found out of reach.
func (d *Desk) tell(ctx context.Context, owed []farewellbook.Owed) error {
	var away error
	for _, o := range owed {
		referral, refusal := keys.Domain(""), away
		if o.To == d.Domain {
			referral, refusal = d.Take(d.Domain, d.Key, o.Farewell)
		} else if away == nil {
			if _, away = d.Peers.Connect(ctx, o.To); away == nil {
				referral, refusal = peers.Ask(ctx, d.Peers, o.To, wire.TellLeft, o.Farewell)
			} else {
				refusal = away
			}
		}
		if refusal != nil && (away != nil || !wire.Final(refusal)) && !o.Grant.Expires.Passed(tism.At(d.Clock())) {
			continue
		}
		if refusal != nil {
			d.Log.Warn("a target's owner could not be asked to rotate", "user", o.Name, "target", o.Grant.Target, "domain", o.To, "error", refusal)
		}
		if _, err := store.Do(d.Store, users.SettleFarewell{Owed: o, Referral: referral}); err != nil {
			return err
		}
	}
	return nil
}

// Take answers [wire.TellLeft] from an agent. Only one that serves a reader has a grant, and
// it speaks only of its own users.
func (d *Desk) Take(from keys.Domain, key keys.Public, farewell wire.Farewell) (keys.Domain, error) {
	if err := farewell.Name.Check(); err != nil {
		return "", wire.Invalid.Wrap(err)
	}
	t, err := d.Store.Charted(farewell.Grant.Target)
	if err != nil {
		return "", err
	}
	if farewell.Grant.Verify(&t.Charter, key, tism.At(d.Clock())) != nil {
		return "", wire.Denied.Wrap(target.ErrNoGrant)
	}
	return store.Do(d.Store, users.TakeFarewell{From: from, Farewell: farewell})
}
