package ta

import (
	"context"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/wire"
)

func (a *Agent) canvass(ctx context.Context, from caller, request wire.CanvassRequest) ([]wire.Heeding, error) {
	if len(request.Members) > wire.MaxCorrespondents {
		return nil, wire.TooLarge.Errorf("a canvass may name %d servers at most", wire.MaxCorrespondents)
	}
	for _, domain := range request.Members {
		if err := domain.Check(); err != nil {
			return nil, wire.Invalid.Wrap(err)
		}
	}
	t, err := a.store.Target(request.Target)
	if err != nil || t.Owner != from.device.Account {
		return nil, wire.NotFound.Errorf("your account has no such target")
	}
	if _, err := store.Do(a.store, keeping.Introduce(request)); err != nil {
		return nil, err
	}
	homes := t.Charter.Policy.Homes()
	untold := slices.DeleteFunc(slices.Clone(homes), func(home keys.Domain) bool { return !slices.Contains(t.Untold, home) })
	troubles := a.steward.Tell(ctx, t, untold)
	all := make([]wire.Heeding, len(homes))
	for i, home := range homes {
		all[i].Domain = home
		if at := slices.Index(untold, home); at >= 0 && troubles[at] != nil {
			all[i].Trouble = a.disclose(wire.Canvass.Name, troubles[at])
		}
	}
	return all, nil
}
