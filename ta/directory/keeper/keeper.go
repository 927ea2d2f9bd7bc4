// Package keeper is the way into the directory for an agent and its users.
//
// A [Keeper] leases records and has the ring store them. [Keeper.Put] does that once,
// and waits for the quorum. [Keeper.Keep] and [Keeper.Publish] put an order on disk, and
// [Keeper.Run] carries it out and renews it, through restarts and outages, until it is
// released, removed or replaced. [Keeper.Get] reads.
//
// Replicas share their room among keepers, and cannot tell one account from another. So
// each put first takes its turn here, among those of the agent's other accounts.
package keeper

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/directory"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/store/records"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// Config is what a keeper needs.
type Config struct {
	Signer keys.Signer
	Store  *store.Store
	Node   *directory.Node
	Clock  func() time.Time
	Log    *slog.Logger
}

// Keeper is safe for concurrent use.
type Keeper struct {
	config Config
	// news wakes Run for an order that is due at once.
	news chan struct{}
	// publishing is held from reading a topic's orders until their successors are on disk.
	publishing sync.Mutex
	answers    answers
}

// New returns a keeper, which renews nothing until Run.
func New(config Config) *Keeper { return &Keeper{config: config, news: make(chan struct{}, 1)} }

// Key returns what a record must name as its keeper, and what signs those that are published.
func (k *Keeper) Key() keys.Public { return k.config.Signer.Public() }

func (k *Keeper) now() tism.Time { return tism.At(k.config.Clock()) }

// check refuses an order that can never be carried out.
func (k *Keeper) check(order wire.RecordOrder) error {
	switch r, err := order.Record, order.Check(); {
	case err != nil:
		return err
	case r.Slot.Form != record.Immutable && r.Keeper != k.Key():
		return wire.Denied.Errorf("the record is for another server to keep")
	case r.Until.Passed(k.now()):
		return wire.Expired.Errorf("the record has expired; if it is new, check this device's clock")
	}
	return nil
}

func (k *Keeper) lease(order wire.RecordOrder) record.Leased {
	if order.Record.Removed {
		order.TTL = time.Second // It is remembered for as long as any, whatever its lease.
	}
	return order.Record.Lease(k.config.Signer, k.now(), order.TTL)
}

// Put carries out an order of an account or, with none, of the agent. It returns the end
// of the lease once a write quorum has the record, and [directory.ErrReplaced] if its slot
// has a later one. It verifies the order.
func (k *Keeper) Put(ctx context.Context, account keys.Name, order wire.RecordOrder) (tism.Time, error) {
	if err := k.check(order); err != nil {
		return 0, err
	}
	r, l := order.Record, k.lease(order)
	kept := recordbook.Kept{KeptRecord: wire.KeptRecord{RecordOrder: order, Expires: l.Lease.Expires}, Owner: recordbook.Account(account), Due: halfway(l)}
	keep := order.Keep && !r.Removed
	if keep {
		if _, err := records.Read(k.config.Store, func(b recordbook.Book) (wire.Nothing, error) { return wire.Nothing{}, b.CanKeep(kept) }); err != nil {
			return 0, err
		}
	}
	// This comes first, or a crash could leave the order to outlast the removal.
	if r.Removed {
		if err := k.release(account, r.Slot, r.Serial); err != nil {
			return 0, err
		}
	}
	if _, err := records.AwaitTurn(ctx, k.config.Store, records.ClaimRecord{Account: account, Leased: l}); err != nil {
		return 0, err
	}
	err := k.send(ctx, account, l)
	switch {
	case r.Removed && errors.Is(err, directory.ErrReplaced):
		if later, _ := k.latest(ctx, r.Slot); later.Removed {
			err = nil
		}
	case err == nil && keep:
		_, err = store.Do(k.config.Store, records.KeepRecords{kept})
	case err == nil && r.Serial != 0 && !r.Removed:
		err = k.release(account, r.Slot, r.Serial)
	}
	return l.Lease.Expires, err
}

func (k *Keeper) send(ctx context.Context, account keys.Name, l record.Leased) error {
	return k.config.Node.Put(ctx, fair.Client(account+"@"), l) // No member's name has an @.
}

// halfway returns when a lease is renewed, which leaves the other half for failures.
func halfway(l record.Leased) tism.Time { return l.Lease.From + (l.Lease.Expires-l.Lease.From)/2 }

// Keep is Put, with Keep set, that returns once the order is on this agent's disk, and
// leaves the rest to Run. So it works while the other members are out of reach. A removal is
// tried until it is confirmed. If the slot has an order with a later serial, that is [wire.Exists].
func (k *Keeper) Keep(account keys.Name, order wire.RecordOrder) error {
	order.Keep = true
	if err := k.check(order); err != nil {
		return err
	}
	return k.enter(recordbook.Account(account), order)
}

// enter makes some orders due now.
func (k *Keeper) enter(owner recordbook.Owner, orders ...wire.RecordOrder) error {
	var command records.KeepRecords
	for _, order := range orders {
		command = append(command, recordbook.Kept{KeptRecord: wire.KeptRecord{RecordOrder: order}, Owner: owner, Due: k.now()})
	}
	_, err := store.Do(k.config.Store, command)
	select {
	case k.news <- struct{}{}:
	default:
	}
	return err
}

// Release stops the renewing of an account's record, which is then left to expire.
func (k *Keeper) Release(account keys.Name, slot record.Slot) error {
	return k.release(account, slot, tism.MaxTime)
}

func (k *Keeper) release(account keys.Name, slot record.Slot, upTo tism.Time) error {
	_, err := store.Do(k.config.Store, records.ReleaseRecord{Owner: recordbook.Account(account), Slot: slot, Serial: upTo})
	return err
}

// Kept returns one page of what is renewed for an account, after a slot.
func (k *Keeper) Kept(account keys.Name, after record.Slot) ([]wire.KeptRecord, error) {
	return records.Read(k.config.Store, func(b recordbook.Book) ([]wire.KeptRecord, error) {
		return b.Page(recordbook.Account(account), after), nil
	})
}
