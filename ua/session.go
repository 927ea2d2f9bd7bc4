package ua

import (
	"errors"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/replica"
)

// session is one transaction on the cache, with all of its layers. It must not
// use the network.
type session struct{ outbox.Tx }

func (a *Agent) begin(tx *kv.Tx) session { return session{outbox.On(replica.Begin(tx, a.self))} }

// view reads the cache.
func view[R any](a *Agent, read func(session) (R, error)) (R, error) {
	var result R
	err := a.cache.View(func(tx *kv.Tx) (err error) {
		result, err = read(a.begin(tx))
		return err
	})
	return result, err
}

// peek is view for a reading that has no errors of its own.
func peek[R any](a *Agent, read func(session) R) (R, error) {
	return view(a, func(s session) (R, error) { return read(s), nil })
}

// update changes the cache, durably.
func (a *Agent) update(change func(session) error) error {
	var dropped []tism.ID
	return a.cache.Update(func(tx *kv.Tx) error {
		s := a.begin(tx)
		err := change(s)
		dropped = s.End()
		return err
	}, func() (err error) {
		for _, id := range dropped {
			err = errors.Join(err, a.bodies.Remove(id))
		}
		return err
	})
}

// record is update for a change that has no errors of its own.
func (a *Agent) record(change func(session)) error {
	return a.update(func(s session) error { change(s); return nil })
}

// change is update for what only a device with the account's keys may do.
func (a *Agent) change(change func(session) error) error {
	if a.SendOnly() {
		return ErrSendOnly
	}
	return a.update(change)
}

// consult is view for the same.
func consult[R any](a *Agent, read func(session) (R, error)) (R, error) {
	if a.SendOnly() {
		var zero R
		return zero, ErrSendOnly
	}
	return view(a, read)
}
