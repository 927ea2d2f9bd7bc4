package ua

import (
	"context"
	"errors"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/named"
	"example.org/ums/ua/internal/replica"
)

// SetTarget changes the terms of one of the user's targets. It works offline;
// the agent hears of it with the next Flush, and tells the homes, old and new.
func (a *Agent) SetTarget(name string, change target.Change) (Target, error) {
	return named.Set(a.device, name, change)
}

// SetTopic tells the readers of one of the user's targets what it is about, in one line
// of up to [target.MaxTopic] bytes, or with none takes that back. Another's target gives
// [target.ErrNotOwner]. It works offline, as SetTarget does; otherwise the user's server
// has it on return.
func (a *Agent) SetTopic(ctx context.Context, name, topic string) error {
	if err := target.CheckTopic(topic); err != nil {
		return wire.Invalid.Wrap(err)
	}
	// Terms are replaced whole, so start from any that another device has made.
	if err := a.device.CatchUp(ctx); err != nil && !errors.Is(err, ErrOffline) {
		return err
	}
	err := a.updateFull(func(s session) error {
		t, err := s.findOwned(name, "setting the topic of")
		if err != nil {
			return err
		}
		return s.SetTopic(t, topic)
	})
	if err == nil {
		a.device.Warn(a.device.DoChores(ctx))
	}
	return err
}

// Canvass says which homes of one of the user's targets have its latest terms,
// and why each other has not.
func (a *Agent) Canvass(ctx context.Context, name string) ([]wire.Heeding, error) {
	request, err := viewFull(a, func(s session) (wire.CanvassRequest, error) {
		t, err := s.findOwned(name, "asking the homes of")
		if err != nil {
			return wire.CanvassRequest{}, err
		}
		return wire.CanvassRequest{Target: t.ID, Members: s.roster().Agents(t.ID)}, nil
	})
	if err == nil {
		err = a.device.DoChores(ctx)
	}
	if err != nil {
		return nil, err
	}
	return wire.Canvass.Call(ctx, a.device.Home, request)
}

// Replicas describes the copies of a target that the user reads.
func (a *Agent) Replicas(ctx context.Context, name string) ([]wire.Replica, error) {
	t, err := viewFull(a, func(s session) (replica.Held, error) { return s.findTarget(name) })
	if err != nil {
		return nil, err
	}
	return wire.Survey.Call(ctx, a.device.Home, t.ID)
}
