package device

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/replica"
)

// LookUpAll finds the ways to recipients.
func (d *Device) LookUpAll(ctx context.Context, all []outbox.Recipient) outbox.Findings {
	const atOnce = 16
	results, turns := make([]outbox.Finding, len(all)), make(chan struct{}, atOnce)
	var lookups sync.WaitGroup
	for i, r := range all {
		turns <- struct{}{}
		lookups.Go(func() {
			results[i] = d.follow(ctx, r, d.lookUp(ctx, r), nil)
			<-turns
		})
	}
	lookups.Wait()
	found := outbox.Findings{}
	for i, result := range results {
		found[all[i]] = result
	}
	return found
}

func (d *Device) lookUp(ctx context.Context, r outbox.Recipient) outbox.Finding {
	var lasting, pinned, sealedOnly, released bool
	_, err := Peek(d, func(s Tx) wire.Nothing {
		way, _ := s.WayTo(r)
		_, pinned = s.Pinned(r.Address)
		lasting, sealedOnly, released = way.Lasting, s.SealedOnly(r.Address), s.Unsealed(r.Address)
		return wire.Nothing{}
	})
	switch {
	case lasting && !r.Recheck || err != nil:
		return outbox.Finding{Err: err}
	case r.Anonymous():
		return outbox.Finding{Err: d.findAnonymous(ctx, r)}
	case r.Mailbox == "":
		return outbox.Finding{Err: d.checkInvite(ctx, r)}
	case r.Address == "":
		return d.byInternet(ctx, r, wire.NotFound.Errorf("%s is not an address that a ums user can have", r.Mailbox))
	}
	err = d.TakeCard(ctx, r.Address)
	if err != nil && d.Aliases.Find != nil {
		found := d.Aliases.Find(ctx, d, r, err)
		if found.Err != nil || found.Alias != nil {
			return found
		}
		pinned = pinned && !found.Former
	}
	if errors.Is(err, wire.NotFound) {
		if found := d.byGroup(ctx, r); found.Err != nil || found.Group != nil {
			return found
		}
	}
	if errors.Is(err, wire.NotFound) && (!pinned || released) {
		if found := d.byMembers(ctx, r); found.Err != nil || len(found.Members) > 0 {
			return found
		}
	}
	absent := errors.Is(err, wire.NotFound) || errors.Is(err, wire.NoAgent)
	switch {
	case absent && sealedOnly:
		err = fmt.Errorf("%w; you have reached %s sealed before, so nothing goes to them as ordinary mail unless you run `ums contact unseal %[2]s` (for a hosted account: `umsd user unseal`)", err, r.Address)
	case absent, released && errors.Is(err, wire.Unavailable) && wire.AsError(err).Status != wire.WrongVersion:
		// An agent never forgets another that it has found, so one that has been
		// shut down for good seems only to be out of reach.
		return d.byInternet(ctx, r, err)
	}
	return outbox.Finding{Err: err}
}

// byMembers looks for the people behind an address that is no user's. It finds
// nothing if there are none.
func (d *Device) byMembers(ctx context.Context, r outbox.Recipient) outbox.Finding {
	members, err := wire.Expand.Call(ctx, d.Home, r.Address)
	if errors.Is(err, wire.NotFound) {
		return outbox.Finding{}
	}
	if err == nil {
		err = d.checkMembers(ctx, r.Address, members)
	}
	if err == nil {
		err = d.Apply(func(s Tx) { s.ReachedSealed(r.Address) })
	}
	if err != nil {
		return outbox.Finding{Err: err}
	}
	for _, member := range members {
		// One who is out of reach waits alone, in a delivery of their own.
		if err := d.TakeCard(ctx, member); outbox.Hopeless(err) {
			return outbox.Finding{Err: fmt.Errorf("%s: %w", r.Label, err)}
		}
	}
	return outbox.Finding{Members: members}
}

// checkMembers lets a server name only its own users.
func (d *Device) checkMembers(ctx context.Context, shared keys.Address, members []keys.Address) error {
	const maxMembers = 1000
	terms, err := wire.Postage.Call(ctx, d.Home, wire.Nothing{})
	home := shared.Domain()
	if slices.Contains(terms.Domains, home) {
		home = d.Self.Domain()
	}
	foreign := func(member keys.Address) bool { return member.Check() != nil || member.Domain() != home }
	if err == nil && (len(members) == 0 || len(members) > maxMembers || slices.ContainsFunc(members, foreign)) {
		err = wire.Invalid.Errorf("the server of %s gave a false list of its members", shared)
	}
	return err
}

// byInternet returns the way through the user's gateway, to a recipient whom ums
// is known not to reach, and otherwise why that is.
func (d *Device) byInternet(ctx context.Context, r outbox.Recipient, why error) outbox.Finding {
	if r.Passage.Path != "" {
		return outbox.Finding{Err: why}
	}
	terms, err := wire.Postage.Call(ctx, d.Home, wire.Nothing{})
	if err != nil {
		return outbox.Finding{Err: err}
	}
	if terms.Gateway == nil || slices.Contains(terms.Domains, r.Domain()) && !terms.Migrating {
		// The gateway also takes mail to the organisation's own lists.
		if listed, err := d.isList(ctx, r.Address, why); !listed {
			return outbox.Finding{Err: cmp.Or(err, why)}
		} else if terms.Gateway == nil {
			return outbox.Finding{Err: wire.Unsupported.Errorf("%s is a mailing list, and your server sends no internet mail; ask the list's owner for an invite to its group", r.Address)}
		}
	}
	return outbox.Finding{Gateway: terms.Gateway, MaxSize: terms.MaxSize}
}

func (d *Device) checkInvite(ctx context.Context, r outbox.Recipient) error {
	charter, err := d.Describe(ctx, replica.InvitedTo(r.Invite))
	if err != nil {
		return fmt.Errorf("%s: %w", r.Label, err)
	}
	if _, err := target.Unlock(charter.Descriptor, r.Invite.Secrets()); err != nil {
		return wire.Denied.Errorf("the invite does not fit %s: %v", r.Label, err)
	}
	return nil
}

// FetchCard returns the card that an address's agent serves now.
func (d *Device) FetchCard(ctx context.Context, address keys.Address) (target.Card, error) {
	card, err := wire.Card.Call(ctx, d.Home, address)
	if err != nil {
		return card, err
	}
	if err := card.Verify(address); err != nil {
		return card, wire.Invalid.Errorf("the card served for %s is false: %v", address, err)
	}
	return card, nil
}

// TakeCard fetches a card and pins its key, or stops at a changed one.
func (d *Device) TakeCard(ctx context.Context, address keys.Address) error {
	card, err := d.FindCard(ctx, address)
	if err != nil {
		return err
	}
	return d.Update(func(s Tx) error { return s.TakeCard(card) })
}
