package aliasing

import (
	"cmp"
	"context"
	"errors"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store/addressbook"
	"example.org/ums/ta/store/moves"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/alias"
	"example.org/ums/ta/wire/record"
)

// answerLife is the lease of a direct answer, and so how long it can be replayed.
const answerLife = time.Hour

// version is an alias, and the record in which it was verified.
type version struct {
	alias.Alias
	record record.Leased
}

// Answer is [wire.FindAlias] for another agent, which is told only what this one holds.
func (d *Desk) Answer(ctx context.Context, q wire.AliasQuery) (wire.FoundAlias, error) {
	if err := q.Address.Check(); err != nil {
		return wire.FoundAlias{}, wire.Invalid.Wrap(err)
	}
	v, err := d.present(ctx, q)
	return wire.FoundAlias{Record: v.record}, err
}

// Find is [wire.FindAlias] for a device.
func (d *Desk) Find(ctx context.Context, q wire.AliasQuery) (found wire.FoundAlias, _ error) {
	if err := q.Address.Check(); err != nil {
		return found, wire.Invalid.Wrap(err)
	}
	domain := q.Address.Domain()
	ours, err := users.ConsultAddresses(d.config.Store, func(b addressbook.Book) bool { return b.Serves(domain) })
	if err != nil {
		return found, err
	} else if ours {
		v, err := d.present(ctx, wire.AliasQuery{Address: q.Address})
		return wire.FoundAlias{Record: v.record, Issuers: []keys.Public{d.config.Signer.Public()}}, err
	}
	if found.Issuers, err = d.config.Issuers(ctx, domain); err != nil {
		return found, err
	}
	v, err := version{}, error(wire.Unavailable.Errorf("%s is out of reach, and the directory has no alias %s", domain, q.Address))
	if !q.Listed {
		v, err = d.ask(ctx, domain, wire.AliasQuery{Address: q.Address}, found.Issuers)
	}
	if err != nil && !wire.Final(err) {
		if listed, ok := d.listed(ctx, q.Address, found.Issuers); ok {
			v, err = listed, nil
		}
	}
	found.Record = v.record
	return found, err
}

// ask takes a false answer for an outage, so that it sends no mail another way.
func (d *Desk) ask(ctx context.Context, domain keys.Domain, q wire.AliasQuery, issuers []keys.Public) (version, error) {
	found, err := peers.Ask(ctx, d.config.Peers, domain, wire.FindAlias, q)
	if err != nil {
		return version{}, err
	}
	a, err := alias.Read(found.Record, q.Address, issuers, d.now())
	if err != nil {
		return version{}, wire.Unavailable.Errorf("%s gave a false record of %s: %v", domain, q.Address, err)
	}
	return version{a, found.Record}, nil
}

// listed returns the latest sound version in the directory. It asks for the records of the
// domain's own key apart, so that no flood can hide those.
func (d *Desk) listed(ctx context.Context, address keys.Address, issuers []keys.Public) (best version, ok bool) {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if len(issuers) == 0 {
		return best, false
	}
	for _, signer := range []keys.Public{issuers[len(issuers)-1], {}} {
		records, _ := d.config.Keeper.Get(ctx, record.Query{Key: alias.Key(address), Form: record.Signed, Signer: signer}) // The caller has a reason already.
		for _, l := range records {
			if l.Record.Slot.Nonce == (record.Nonce{}) {
				continue // A direct answer that someone has passed on. No removal is for its slot.
			}
			if a, err := alias.Read(l, address, issuers, d.now()); err == nil && (!ok || supersedes(a, best.Alias)) {
				best, ok = version{a, l}, true
			}
		}
	}
	return best, ok
}

func supersedes(a, other alias.Alias) bool {
	if a.Owner.Root != other.Owner.Root {
		return a.Serial > other.Serial
	}
	return other.Rank().Before(a.Rank())
}

// present returns the version of an alias that this agent holds or, if its owner has moved
// away, that their agent does.
func (d *Desk) present(ctx context.Context, q wire.AliasQuery) (version, error) {
	held, err := d.held(q.Address)
	if err != nil {
		return version{}, err
	}
	made, err := moves.Of(d.config.Store, held.Account)
	if err != nil {
		return version{}, err
	}
	a, signer := held.Alias, d.config.Signer
	if home := made.Last().To.Address.Domain(); len(made) > max(q.Moves, 0) && home != d.config.Domain {
		issuers := []keys.Public{a.Deed.Issuer}
		v, err := d.ask(ctx, home, wire.AliasQuery{Address: q.Address, Moves: len(made)}, issuers)
		switch {
		case err == nil && v.Deed == a.Deed && a.Rank().Before(v.Rank()):
			return v, d.revise(a, &v.Alias)
		case err == nil && v.Deed == a.Deed:
			return v, nil
		case err != nil && !errors.Is(err, wire.NotFound):
			if listed, ok := d.listed(ctx, q.Address, issuers); ok && listed.Deed == a.Deed && !listed.Rank().Before(a.Rank()) {
				return listed, nil
			}
			return version{}, wire.Unavailable.Errorf("%s is kept at %s: %v", q.Address, home, err)
		case a.Keeper() != signer.Public():
			return version{}, cmp.Or(d.revise(a, nil), notAlias(q.Address))
		}
		// No device has brought it there yet, and until one does it cannot change.
	}
	if a.Keeper() != signer.Public() {
		return version{}, wire.Unavailable.Errorf("the owner of %s has moved, and none of their devices has synced since", q.Address)
	}
	return version{a, a.Record(signer).Lease(signer, d.now(), answerLife)}, nil
}
