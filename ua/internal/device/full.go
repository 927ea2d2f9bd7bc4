package device

import "errors"

// ErrSendOnly is what a device that may only send says to all else.
var ErrSendOnly = errors.New("this device may only send; do that on another of your devices")

// ViewFull is View for what takes the account's keys.
func ViewFull[R any](d *Device, read func(Tx) (R, error)) (R, error) {
	if d.Self.SendOnly() {
		var zero R
		return zero, ErrSendOnly
	}
	return View(d, read)
}

// UpdateFull is Update for what takes the account's keys.
func (d *Device) UpdateFull(change func(Tx) error) error {
	if d.Self.SendOnly() {
		return ErrSendOnly
	}
	return d.Update(change)
}
