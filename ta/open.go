package ta

import (
	"cmp"
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/public"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

func (a *Agent) publishInvite(_ context.Context, from caller, opening wire.Opening) (wire.Nothing, error) {
	if opening.Post == (keys.Secret{}) && opening.Read == (keys.Secret{}) {
		return wire.Nothing{}, wire.Invalid.Errorf("an invite must give the right to post or to read")
	}
	if err := wire.CheckOpenName(opening.Name); err != nil {
		return wire.Nothing{}, err
	}
	return store.Do(a.store, public.Publish{Account: from.device.Account, Opening: opening})
}

func (a *Agent) seek(ctx context.Context, from caller, name wire.OpenName) (target.Invite, error) {
	if err := cmp.Or(wire.CheckOpenName(name.Name), name.Domain.Check()); err != nil {
		return target.Invite{}, wire.Invalid.Wrap(err)
	}
	switch pass, err := a.elsewhere(from, name.Domain); {
	case err != nil:
		return target.Invite{}, err
	case pass:
		return peers.Ask(ctx, a.peers, name.Domain, wire.Seek, name)
	case from.role == peer:
		return public.Published(a.store, name.Name, target.Anyone)
	}
	return public.Published(a.store, name.Name, target.Colleagues)
}

func (a *Agent) openNames(_ context.Context, _ caller, after string) ([]string, error) {
	if after != "" {
		if err := wire.CheckOpenName(after); err != nil {
			return nil, err
		}
	}
	return public.OpenNames(a.store, after)
}
