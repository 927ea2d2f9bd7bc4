// Package folder has the rules for what a user does to their folders and to the
// copies in them: which names are free, what follows from a move, and what may not
// be deleted yet. Package shelf keeps the result.
package folder

import (
	"slices"

	"example.org/ums/internal/bodies"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
)

// Tx is a transaction in which mail is filed.
type Tx struct {
	device.Tx
	bodies bodies.Dir
}

// On extends one of a device's transactions.
func On(d *device.Device, tx device.Tx) Tx { return Tx{tx, d.Bodies} }

// step is how many messages one transaction changes, where it need not be all.
const step = 500

// ChangeMany checks that messages exist, and then changes them in transactions
// that are short however many they are.
func ChangeMany(d *device.Device, ids []tism.ID, change func(Tx, []tism.ID) error) error {
	for _, each := range []func(Tx, []tism.ID) error{Tx.haveAll, change} {
		if err := InSteps(d, ids, each); err != nil {
			return err
		}
	}
	return nil
}

// InSteps changes a few things in each transaction.
func InSteps[T any](d *device.Device, all []T, change func(Tx, []T) error) error {
	for some := range slices.Chunk(all, step) {
		if err := d.UpdateFull(func(tx device.Tx) error { return change(On(d, tx), some) }); err != nil {
			return err
		}
	}
	return nil
}

func (s Tx) haveAll(ids []tism.ID) error {
	for _, id := range ids {
		if _, err := s.Message(id); err != nil {
			return err
		}
	}
	return nil
}
