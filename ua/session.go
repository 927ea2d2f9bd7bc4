package ua

import (
	"errors"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/replica"
)

// session is one transaction on the cache, with all of its layers: see package
// replica. It must not use the network. There are three ways to read in one, and
// three to write:
//
//	                                          read      write
//	with a function that may fail             view      update
//	with one that cannot                      peek      apply
//	only on a device with the account's keys  viewFull  updateFull
type session struct{ outbox.Tx }

func (a *Agent) begin(tx *kv.Tx) session { return session{outbox.On(replica.Begin(tx, a.self))} }

func view[R any](a *Agent, read func(session) (R, error)) (R, error) {
	var result R
	err := a.cache.View(func(tx *kv.Tx) (err error) {
		result, err = read(a.begin(tx))
		return err
	})
	return result, err
}

func peek[R any](a *Agent, read func(session) R) (R, error) {
	return view(a, func(s session) (R, error) { return read(s), nil })
}

func viewFull[R any](a *Agent, read func(session) (R, error)) (R, error) {
	if a.SendOnly() {
		var zero R
		return zero, ErrSendOnly
	}
	return view(a, read)
}

// update returns once the change is durable. One that fails leaves nothing.
func (a *Agent) update(change func(session) error) error {
	var dropped []tism.ID
	return a.cache.Update(func(tx *kv.Tx) error {
		s := a.begin(tx)
		err := change(s)
		dropped = s.End()
		return err
	}, func() {
		var err error
		for _, id := range dropped {
			err = errors.Join(err, a.bodies.Remove(id))
		}
		a.warn(err)
	})
}

func (a *Agent) apply(change func(session)) error {
	return a.update(func(s session) error { change(s); return nil })
}

func (a *Agent) updateFull(change func(session) error) error {
	if a.SendOnly() {
		return ErrSendOnly
	}
	return a.update(change)
}
