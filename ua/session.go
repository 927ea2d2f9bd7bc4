package ua

import "example.org/ums/ua/internal/device"

// session is one transaction on the cache. There are three ways to read in one,
// and three to write:
//
//	                                          read      write
//	with a function that may fail             view      update
//	with one that cannot                      peek      apply
//	only on a device with the account's keys  viewFull  updateFull
type session struct{ device.Tx }

func view[R any](a *Agent, read func(session) (R, error)) (R, error) {
	return device.View(a.device, func(tx device.Tx) (R, error) { return read(session{tx}) })
}

func peek[R any](a *Agent, read func(session) R) (R, error) {
	return view(a, func(s session) (R, error) { return read(s), nil })
}

func viewFull[R any](a *Agent, read func(session) (R, error)) (R, error) {
	return device.ViewFull(a.device, func(tx device.Tx) (R, error) { return read(session{tx}) })
}

// update returns once the change is durable. One that fails leaves nothing.
func (a *Agent) update(change func(session) error) error {
	return a.device.Update(func(tx device.Tx) error { return change(session{tx}) })
}

func (a *Agent) apply(change func(session)) error {
	return a.update(func(s session) error { change(s); return nil })
}

func (a *Agent) updateFull(change func(session) error) error {
	return a.device.UpdateFull(func(tx device.Tx) error { return change(session{tx}) })
}
