package ta

import (
	"context"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

func (a *Agent) canvass(ctx context.Context, from caller, id target.ID) ([]wire.Heeding, error) {
	t, err := a.store.Target(id)
	if err != nil || t.Owner != from.device.Account {
		return nil, wire.NotFound.Errorf("your account has no such target")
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
