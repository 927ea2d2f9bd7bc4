package device

import (
	"errors"
	"path"

	"example.org/ums/tism"
)

// copied reports whether other machines have the device's directory too.
func (d *Device) copied() bool { return d.config.Copies != nil }

// copyBodies returns once the other machines have, or lack, some large bodies as this one does.
func (d *Device) copyBodies(ids []tism.ID) error {
	for i := 0; i < len(ids) && d.copied(); i++ {
		if err := d.config.Copies.Keep(path.Join(bodiesDir, ids[i].String())); err != nil {
			return err
		}
	}
	return nil
}

// copyRetained copies the bodies that a transaction has retained. The rest are only
// downloads, or on their way to the agent before anything is confirmed.
func (d *Device) copyRetained(s Tx) error {
	if !d.copied() {
		return nil
	}
	var needed []tism.ID
	for _, id := range s.RetainedBodies() {
		if s.Retained(id) && d.Bodies.Has(id) {
			needed = append(needed, id)
		}
	}
	return d.copyBodies(needed)
}

// removeBodies removes large bodies, wherever they are.
func (d *Device) removeBodies(ids []tism.ID) (err error) {
	var removed []tism.ID
	for _, id := range ids {
		if d.copied() && d.Bodies.Has(id) {
			removed = append(removed, id)
		}
		err = errors.Join(err, d.Bodies.Remove(id))
	}
	return errors.Join(err, d.copyBodies(removed))
}
