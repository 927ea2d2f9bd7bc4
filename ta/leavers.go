package ta

import (
	"context"
	"errors"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/leaving"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/erasure"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

func (a *Agent) newLeaving() *leaving.Desk {
	return leaving.New(leaving.Config{
		Domain: a.config.Domain, Key: a.signer.Public(), Store: a.store, Peers: a.peers, Clock: a.config.Clock, Log: a.config.Log,
		Files:    leaving.Files{Dir: a.config.Dir, Copies: a.config.Copies},
		Withdraw: func(name keys.Name) error { return a.keeper.Publish(movesTopic(name), nil, 0) },
	})
}

func (a *Agent) routeLeavers(r routes) {
	on(r, operator, wire.DisableUser, a.disableUser)
	on(r, operator, wire.Appraise, func(_ context.Context, _ caller, name keys.Name) (wire.Belongings, error) {
		return erasure.Belongings(a.store, name)
	})
	on(r, operator, wire.RemoveUser, a.removeUser)
	on(r, operator, wire.ActAs, a.actAs)
	on(r, operator, wire.Bequeath, a.bequeath)
	on(r, peer, wire.TellLeft, func(_ context.Context, from caller, farewell wire.Farewell) (keys.Domain, error) {
		neighbour, err := a.neighbour(from)
		if err != nil {
			return "", err
		}
		return a.leaving.Take(neighbour.Domain, from.key, farewell)
	})
}

func (a *Agent) shutOut(name keys.Name, out users.Shutout) {
	for _, key := range out.Devices {
		a.local.cut(name, key)
		a.kick(key)
	}
	a.leaving.Notice()
}

func (a *Agent) disableUser(_ context.Context, _ caller, request wire.Switch) (int, error) {
	out, err := store.Do(a.store, users.Disable(request))
	if err == nil {
		a.shutOut(request.Name, out)
		a.config.Log.Info("account switched", "user", request.Name, "disabled", request.Disabled)
	}
	return out.Asked, err
}

func (a *Agent) removeUser(ctx context.Context, _ caller, order wire.RemovalOrder) (wire.Remains, error) {
	out, err := store.Do(a.store, erasure.Remove(order))
	if errors.Is(err, wire.NotFound) {
		return wire.Remains{Done: true}, nil
	} else if err != nil {
		return wire.Remains{}, err
	}
	a.shutOut(order.Name, out)
	a.awake.forget(order.Name)
	a.config.Log.Info("removing an account", "user", order.Name)
	a.notes.RouteAll()
	const stint = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, stint)
	defer cancel()
	if err := a.aliases.Relist(); err != nil {
		return wire.Remains{}, err
	}
	return a.leaving.Erase(ctx, order.Name)
}

func (a *Agent) actAs(ctx context.Context, _ caller, request wire.DeviceRequest) ([]byte, error) {
	d, err := users.HostedDevice(a.store, request.Device)
	if err != nil {
		return nil, err
	}
	route := a.routes[request.Op]
	if route.allowed&reader == 0 || d.SendOnly {
		return nil, wire.Denied.Errorf("%.40q is not open to this device", request.Op)
	}
	reply, err := route.serve(ctx, caller{reader, d.Key, d}, request.Request)
	if err != nil {
		reply = codec.Encode(wire.Reply[wire.Nothing]{Error: a.disclose(request.Op, err)})
	}
	return reply, nil
}

func (a *Agent) bequeath(_ context.Context, _ caller, bequest wire.Bequest) ([]target.Charter, error) {
	if len(bequest.Targets) > wire.MaxBequeathed {
		return nil, wire.TooLarge.Errorf("a request may bequeath %d targets at most", wire.MaxBequeathed)
	}
	return store.Do(a.store, erasure.Bequeath(bequest))
}
