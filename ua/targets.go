package ua

import (
	"context"

	"example.org/ums/ua/internal/roster"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/named"
	"example.org/ums/ua/internal/replica"
)

// Target is a target that the user knows by name. What is posted to it is filed
// in the folder of that name.
type Target = named.Target

// TargetOptions are where a new target departs from its kind.
type TargetOptions = target.Options

// NewTarget makes a target of the user's own. It works offline; the agent hears
// of it with the next Flush.
func (a *Agent) NewTarget(kind target.Kind, name string, options TargetOptions) (Target, error) {
	return named.New(a.device, kind, name, options)
}

// Targets returns the user's named targets, by name.
func (a *Agent) Targets() ([]Target, error) {
	return viewFull(a, func(s session) (all []Target, _ error) {
		for _, t := range s.Named() {
			all = append(all, s.describeTarget(t))
		}
		return all, nil
	})
}

// Target returns one target, with the terms that its home has now. If the home
// cannot be asked, it warns and gives those last seen.
func (a *Agent) Target(ctx context.Context, name string) (Target, error) {
	t, err := viewFull(a, func(s session) (replica.Held, error) { return s.findTarget(name) })
	if err != nil {
		return Target{}, err
	}
	if place, err := peek(a, func(s session) wire.Place { return s.Place(t.ID, t.Home) }); err == nil && !t.Owns() {
		if _, err := a.device.Describe(ctx, place); err != nil {
			a.device.Warn(device.StaleError(t, err))
		}
	}
	return peek(a, func(s session) Target { return s.describeTarget(t) })
}

// KnownTarget returns one target as this device last saw it, and asks nobody.
func (a *Agent) KnownTarget(name string) (Target, error) {
	return viewFull(a, func(s session) (Target, error) {
		t, err := s.findTarget(name)
		if err != nil {
			return Target{}, err
		}
		return s.describeTarget(t), nil
	})
}

// CloseTarget makes one of the user's targets refuse all further posts, for
// good. What it has stays.
func (a *Agent) CloseTarget(name string) error {
	return a.updateFull(func(s session) error {
		t, err := s.findOwned(name, "closing")
		if err == nil {
			s.Close(t.Access)
		}
		return err
	})
}

func (s session) findTarget(name string) (replica.Held, error) { return named.Find(s.Tx, name) }

func (s session) findOwned(name, doing string) (replica.Held, error) {
	return named.FindOwned(s.Tx, name, doing)
}

func (s session) describeTarget(t replica.Held) Target { return named.Describe(s.Tx, t) }

func (s session) roster() roster.Tx { return roster.Tx{Tx: s.Tx} }
