package aliasing

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Residents is [users.Residents] that also follows aliases, for internet mail. The
// gateway delivers only to users here, so it refuses an alias that leads anywhere else.
func (d *Desk) Residents(ctx context.Context, address keys.Address) ([]wire.Resident, error) {
	w := inbound{Desk: d, first: address}
	return w.follow(ctx, address, nil)
}

type inbound struct {
	*Desk
	first keys.Address
	steps int
}

func (w *inbound) refuse(status, why string) error {
	return wire.Unsupported.Errorf("%s takes no internet mail: %s", w.first, why).WithStatus(status)
}

func (w *inbound) follow(ctx context.Context, address keys.Address, path []keys.Address) (all []wire.Resident, _ error) {
	const sealedOnly, looping = "5.7.1", "5.4.6"
	residents, absent := users.Residents(w.config.Store, address)
	if len(path) > 0 && errors.Is(absent, wire.Denied) {
		return nil, w.refuse(sealedOnly, "it leads beyond this server, so write to it with ums")
	} else if !errors.Is(absent, wire.NotFound) {
		return residents, absent
	}
	a, err := w.present(ctx, wire.AliasQuery{Address: address})
	switch w.steps++; {
	case err != nil && !errors.Is(err, wire.NotFound):
		return nil, err
	case (err != nil || a.Removed()) && len(path) == 0:
		return nil, absent
	case err != nil || a.Removed():
		return nil, w.refuse("5.1.1", "it leads to an address that is no user's")
	case slices.Contains(path, address) || len(path) == target.MaxAliases || w.steps > wire.MaxItems:
		return nil, w.refuse(looping, "its aliases go round, or too far")
	case a.Course.Stage != 0:
		return nil, w.refuse(sealedOnly, "it goes through a service, so write to it with ums")
	}
	var passing error // An anycast is not refused for good while a leg may yet take it.
	for _, leg := range a.Course.Legs {
		residents, err = nil, w.refuse(sealedOnly, "it leads to a room or other target, so write to it with ums")
		if leg.Address != "" {
			residents, err = w.follow(ctx, leg.Address, append(slices.Clip(path), address))
		}
		switch {
		case err == nil && len(residents) == 0:
			err = wire.Unavailable.Errorf("a mailbox behind %s is not in use yet", w.first)
		case err == nil && a.Course.Any:
			return residents, nil
		}
		if err != nil && !a.Course.Any {
			return nil, err
		} else if err != nil && !wire.Final(err) {
			passing = err
		}
		for _, user := range residents {
			if !slices.ContainsFunc(all, func(other wire.Resident) bool { return other.Name == user.Name }) {
				all = append(all, user)
			}
		}
	}
	if len(all) > wire.MaxItems {
		return nil, w.refuse("5.5.3", "it leads to too many people")
	}
	return all, cmp.Or(passing, err)
}
