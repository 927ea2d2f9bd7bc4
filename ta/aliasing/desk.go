// Package aliasing is an agent's part in aliases. A [Desk] gives out the names at its domain,
// keeps its users' aliases standing in the directory, and finds anyone's for them.
//
// The store has the truth, and [Desk.Run] brings the directory to it after any crash. A name
// stays at its domain when its owner moves: the agent there then asks the one that has the
// account, and keeps a copy only to hold the name.
package aliasing

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/directory/keeper"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/addressbook"
	"example.org/ums/ta/store/moves"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/alias"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Config is what a desk needs.
type Config struct {
	Domain keys.Domain
	Signer keys.Signer
	Store  *store.Store
	Keeper *keeper.Keeper
	Peers  *peers.Pool
	// Issuers returns the keys of a domain.
	Issuers func(context.Context, keys.Domain) ([]keys.Public, error)
	// Migrating reports whether an old mail server has the names that are unknown here.
	Migrating func() bool
	Clock     func() time.Time
	Log       *slog.Logger
}

// Desk is safe for concurrent use.
type Desk struct {
	config Config
	// listing is held from reading an alias until the keeper has it.
	listing sync.Mutex
}

// New returns a desk.
func New(config Config) *Desk { return &Desk{config: config} }

func (d *Desk) now() tism.Time { return tism.At(d.config.Clock()) }

func notAlias(address keys.Address) error { return wire.NotFound.Errorf("%s is not an alias", address) }

func (d *Desk) held(address keys.Address) (wire.HeldAlias, error) {
	var found bool
	held, err := users.ConsultAddresses(d.config.Store, func(b addressbook.Book) (held wire.HeldAlias) {
		held, found = b.Alias(address)
		return held
	})
	if err == nil && !found {
		return wire.HeldAlias{}, notAlias(address)
	}
	return held, err
}

// Set is [wire.SetAlias].
func (d *Desk) Set(ctx context.Context, from tables.Device, order wire.AliasOrder) (wire.HeldAlias, error) {
	a, err := d.complete(from.Account, order)
	if err != nil {
		return wire.HeldAlias{}, err
	}
	if _, err := store.Do(d.config.Store, users.SetAlias{Device: from, Alias: a}); err != nil {
		return wire.HeldAlias{}, err
	}
	held := wire.HeldAlias{Alias: a, Account: from.Account, Unlisted: d.list(a.Address) != nil || !d.awaitListing(ctx, a.Address)}
	if a.Address.Domain() != d.config.Domain {
		return held, nil
	}
	if _, err := d.Residents(ctx, a.Address); wire.Final(err) {
		held.Refusal = wire.AsError(err)
	}
	return held, nil
}

// complete gives a pointing its deed, and the moves that lead from that to this agent.
func (d *Desk) complete(account keys.Name, order wire.AliasOrder) (alias.Alias, error) {
	a := alias.Alias{Pointing: order.Pointing}
	if err := a.Pointing.Verify(); err != nil {
		return a, wire.Invalid.Wrap(err)
	} else if a.Serial > d.now().Add(target.MaxAhead) {
		return a, wire.Early.Errorf("this version of %s is dated over ten minutes ahead; check this device's clock", a.Address)
	}
	made, err := moves.Of(d.config.Store, account)
	if err != nil {
		return a, err
	}
	here := a.Address.Domain() == d.config.Domain
	switch old, err := d.held(a.Address); {
	case err != nil && !errors.Is(err, wire.NotFound):
		return a, err
	case here && d.config.Migrating() && (err != nil || old.Alias.Removed()):
		return a, wire.Denied.Errorf("%s may be someone's at the old mail server, so there are no new aliases until everyone has come over", a.Address)
	case here:
		a.Deed = alias.Claim{Address: a.Address, Root: a.Owner.Root, Moves: len(made)}.Grant(d.config.Signer)
	case order.Deed != nil:
		a.Deed, a.Moves = *order.Deed, made[min(max(order.Deed.Moves, 0), len(made)):]
	}
	if !here && (len(a.Moves) == 0 || a.Moves[0].From.Address.Domain() != a.Address.Domain()) || a.Keeper() != d.config.Signer.Public() {
		return a, wire.Denied.Errorf("%s is not yours; a new alias is a name at %s", a.Address, d.config.Domain)
	}
	if err := a.Verify(); err != nil {
		return a, wire.Invalid.Wrap(err)
	}
	return a, nil
}

// Page is [wire.Aliases].
func (d *Desk) Page(account keys.Name, after keys.Address) ([]wire.HeldAlias, error) {
	const page = 32 // of which each may have 16 KiB
	return users.ConsultAddresses(d.config.Store, func(b addressbook.Book) []wire.HeldAlias { return b.Aliases(account, after, page) })
}

// Drop is [wire.DropAlias]. It waits for the directory, since the name may be a user's next.
func (d *Desk) Drop(ctx context.Context, address keys.Address) error {
	for dropped := false; ; dropped = true { // Its owner may re-point it meanwhile.
		held, err := d.held(address)
		if errors.Is(err, wire.NotFound) && dropped {
			if !d.awaitListing(ctx, address) {
				d.config.Log.Warn("the directory has yet to take the removal of an alias", "alias", address)
			}
			return nil
		} else if err != nil {
			return err
		}
		if err := d.revise(held.Alias, nil); err != nil {
			return err
		}
	}
}

func (d *Desk) revise(old alias.Alias, next *alias.Alias) error {
	if _, err := store.Do(d.config.Store, users.ReviseAlias{Old: old, Next: next}); err != nil {
		return err
	}
	return d.list(old.Address)
}

const topicPrefix = "alias "

// list has the keeper publish what the store has at an address, or withdraw what it had.
func (d *Desk) list(address keys.Address) error {
	d.listing.Lock()
	defer d.listing.Unlock()
	values := map[record.Key][]byte{}
	switch held, err := d.held(address); {
	case err == nil && held.Alias.Keeper() == d.config.Signer.Public():
		values[alias.Key(address)] = codec.Encode(held.Alias)
	case err != nil && !errors.Is(err, wire.NotFound):
		return err
	}
	return d.config.Keeper.Publish(topicPrefix+string(address), values, record.MaxTTL)
}

// awaitListing reports whether a quorum of the directory has, within a short while, what
// was last published at an address. It then outlasts this agent.
func (d *Desk) awaitListing(ctx context.Context, address keys.Address) bool {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return d.config.Keeper.Await(ctx, topicPrefix+string(address)) == nil
}
