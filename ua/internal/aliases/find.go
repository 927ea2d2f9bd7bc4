// Package aliases is a device's side of aliases: following them for a sender, pointing them
// for their owner, and passing messages on for a service.
//
// A sender resolves an alias itself and seals to its legs, so no server reads the mail or
// chooses its readers. The owner's root key is pinned to the alias's address as a person's
// is to theirs, and so the same rules keep its mail from another key and from the internet.
package aliases

import (
	"context"
	"errors"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/alias"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/uplink"
)

// fetch returns a version that is verified, and not yet held against what the user has seen.
func fetch(ctx context.Context, d *device.Device, q wire.AliasQuery) (alias.Alias, error) {
	found, err := wire.FindAlias.Call(ctx, d.Home, q)
	if err != nil {
		return alias.Alias{}, err
	}
	a, err := alias.Read(found.Record, q.Address, found.Issuers, d.Self.Now())
	if err != nil {
		return a, wire.Unavailable.Errorf("the record served for the alias %s is false: %v", q.Address, err)
	}
	return a, nil
}

// take pins a version, and fails if it is a removal.
func take(d *device.Device, a alias.Alias) error {
	err := d.Update(func(s device.Tx) error { return s.TakeAlias(a) })
	if err == nil && a.Removed() {
		return wire.NotFound.Errorf("the alias %s has been removed by its owner", a.Address)
	}
	return err
}

func present(ctx context.Context, d *device.Device, address keys.Address) (alias.Alias, error) {
	a, err := fetch(ctx, d, wire.AliasQuery{Address: address})
	if err != nil {
		return a, err
	}
	return a, take(d, a)
}

// Find is that of [device.Aliases].
func Find(ctx context.Context, d *device.Device, r outbox.Recipient, noCard error) outbox.Finding {
	var person, known, released, over bool
	if _, err := device.Peek(d, func(s device.Tx) wire.Nothing {
		_, pinned := s.Pinned(r.Address)
		last, seen := s.SeenAlias(r.Address)
		person, known, released, over = pinned && !seen, seen, seen && s.Unsealed(r.Address), last.Over
		return wire.Nothing{}
	}); err != nil {
		return outbox.Finding{Err: err}
	}
	// While a domain is down only the directory can answer, and it need not hear of a person.
	down := errors.Is(noCard, wire.Unavailable) && !errors.Is(noCard, uplink.ErrOffline)
	if !errors.Is(noCard, wire.NotFound) && (!down || person) {
		return outbox.Finding{}
	}
	a, err := fetch(ctx, d, wire.AliasQuery{Address: r.Address, Listed: down})
	switch absent := errors.Is(err, wire.NotFound); {
	case released && (absent || err == nil && a.Removed()):
		return outbox.Finding{Former: true, Err: d.Apply(func(s device.Tx) { s.LetGo(r.Address) })}
	case absent, down && err != nil:
		return outbox.Finding{Former: over}
	case down && a.Removed() && !known:
		return outbox.Finding{} // The name is free, and only its server knows who has it now.
	case err == nil:
		err = take(d, a)
	}
	if err != nil {
		return outbox.Finding{Err: err}
	}
	return outbox.Finding{Alias: &a}
}

// Shown returns the version of an alias that its server has now, and pins nothing. If the
// address is no alias, it returns why it has no card.
func Shown(ctx context.Context, d *device.Device, address keys.Address, noCard error) (alias.Alias, error) {
	if !errors.Is(noCard, wire.NotFound) {
		return alias.Alias{}, noCard
	}
	a, err := fetch(ctx, d, wire.AliasQuery{Address: address})
	if errors.Is(err, wire.NotFound) {
		err = noCard
	}
	return a, err
}
