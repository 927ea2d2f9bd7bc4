package ta

import (
	"cmp"
	"context"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/addressbook"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
)

func (a *Agent) addDomain(_ context.Context, _ caller, domain keys.Domain) (wire.Nothing, error) {
	if peer, err := a.store.Peer(domain); err != nil || peer.Linked {
		return wire.Nothing{}, cmp.Or(err, error(wire.Exists.Errorf("%s is a peer, whose mail would then stay here; `umsd peer rm %[1]s` first", domain)))
	}
	return store.Do(a.store, users.Readdress{AddDomain: &domain})
}

func (a *Agent) domains(context.Context, caller, wire.Nothing) ([]keys.Domain, error) {
	return users.ConsultAddresses(a.store, addressbook.Book.Domains)
}

func (a *Agent) removeDomain(_ context.Context, _ caller, domain keys.Domain) (wire.Nothing, error) {
	return store.Do(a.store, users.Readdress{RemoveDomain: &domain})
}

func (a *Agent) share(_ context.Context, _ caller, shared wire.Shared) (wire.Nothing, error) {
	return store.Do(a.store, users.Readdress{Share: &shared})
}

func (a *Agent) shares(_ context.Context, _ caller, after wire.Alias) ([]wire.Shared, error) {
	const page = 32 // of which each may have 17 KB of names
	return users.ConsultAddresses(a.store, func(b addressbook.Book) []wire.Shared { return b.Shares(after, page) })
}

func (a *Agent) unshare(_ context.Context, _ caller, alias wire.Alias) (wire.Nothing, error) {
	return store.Do(a.store, users.Readdress{Unshare: &alias})
}

func (a *Agent) resolve(ctx context.Context, _ caller, address keys.Address) (wire.Residents, error) {
	if err := address.Check(); err != nil {
		return wire.Residents{}, wire.Invalid.Wrap(err)
	}
	residents, err := a.aliases.Residents(ctx, address)
	return wire.Residents{Users: residents, Crowded: a.store.Crowded()}, err
}

func (a *Agent) expand(ctx context.Context, from caller, address keys.Address) ([]keys.Address, error) {
	if err := address.Check(); err != nil {
		return nil, wire.Invalid.Wrap(err)
	}
	switch pass, err := a.elsewhere(from, address.Domain()); {
	case err != nil:
		return nil, err
	case pass:
		return a.askExpansion(ctx, address)
	}
	if own, err := users.ConsultAddresses(a.store, func(b addressbook.Book) bool { return b.IsAccount(address) }); err != nil || own {
		return nil, cmp.Or(err, notShared(address))
	}
	residents, err := users.Residents(a.store, address)
	if err != nil {
		return nil, err
	}
	var found []keys.Address
	for _, user := range residents {
		found = append(found, user.Name.At(a.config.Domain))
	}
	if len(found) == 0 {
		return nil, wire.Unavailable.Errorf("nobody has joined yet who gets the mail of %s", address)
	}
	return found, nil
}

// askExpansion has another domain expand one of its addresses, and checks the answer.
func (a *Agent) askExpansion(ctx context.Context, address keys.Address) ([]keys.Address, error) {
	found, err := peers.Ask(ctx, a.peers, address.Domain(), wire.Expand, address)
	malformed := func(user keys.Address) bool { return user.Check() != nil }
	if err == nil && (len(found) == 0 || len(found) > wire.MaxItems || slices.ContainsFunc(found, malformed)) {
		return nil, wire.Unavailable.Errorf("%s gave no sound list of users for %s", address.Domain(), address)
	}
	return found, err
}

func notShared(address keys.Address) error {
	return wire.NotFound.Errorf("%s is not a shared address", address)
}
