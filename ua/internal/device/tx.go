package device

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/index"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/replica"
)

// Tx is one transaction on the cache, with all of its layers: see package
// replica. It must not use the network.
type Tx = outbox.Tx

func (d *Device) begin(tx *kv.Tx) Tx { return outbox.On(replica.Begin(tx, d.Self)) }

// View reads from a snapshot.
func View[R any](d *Device, read func(Tx) (R, error)) (R, error) {
	var result R
	err := d.Cache.View(func(tx *kv.Tx) (err error) {
		result, err = read(d.begin(tx))
		return err
	})
	return result, err
}

// Peek is View with a function that cannot fail.
func Peek[R any](d *Device, read func(Tx) R) (R, error) {
	return View(d, func(s Tx) (R, error) { return read(s), nil })
}

// Update returns once the change is durable. One that fails leaves nothing, unless the
// device has copies: there it may yet take effect.
func (d *Device) Update(change func(Tx) error) error {
	var dropped []tism.ID
	return d.Cache.Update(func(tx *kv.Tx) error {
		s := d.begin(tx)
		err := change(s)
		dropped = slices.DeleteFunc(s.End(), func(id tism.ID) bool { return d.keepsBody(s, id) })
		if err != nil {
			return err
		}
		return d.copyRetained(s)
	}, func() {
		d.Warn(d.removeBodies(dropped))
		d.changes.signal()
	})
}

// Apply is Update with a function that cannot fail.
func (d *Device) Apply(change func(Tx)) error {
	return d.Update(func(s Tx) error { change(s); return nil })
}

// Index returns the search index, yet without a source of mail. Its changes wake nobody.
func (d *Device) Index() index.Index {
	return index.Index{
		View:   d.Cache.View,
		Update: func(change func(*kv.Tx) error) error { return d.Cache.Update(change, func() {}) },
		Now:    d.Self.Now, Warn: d.Warn, Progress: func(int, int) {},
	}
}

// keepsBody reports whether a large body belongs among the device's files.
func (d *Device) keepsBody(s Tx, id tism.ID) bool {
	if d.hosted() {
		return s.Retained(id) || s.DB.Err() != nil
	}
	return s.HasTISM(id) || s.DB.Err() != nil
}
