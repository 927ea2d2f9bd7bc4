package records

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/state"
)

// carried has the user's moves after which their kept values have been put again.
const carried state.Table[bool] = "carried" // serial

// movable reports whether the user's present keys may put a record's value again. It must
// be theirs, whatever an agent says, and a replaced key's word is not to become theirs.
func movable(d *device.Device, slot record.Slot) bool {
	if slot.Form == record.Signed {
		return slot.Signer == d.Self.Speaker.Public()
	}
	_, own := RemoveOptions{}.signers(d, slot.Key)[record.Query{Key: slot.Key, Form: slot.Form, Signer: slot.Signer}]
	return own
}

// Immovable returns the keys of the kept values that a move leaves to expire: those that
// were put with a secret, or signed with a key that has been replaced.
func Immovable(ctx context.Context, d *device.Device) (names []string, _ error) {
	kept, err := Kept(ctx, d, record.Key{})
	for _, k := range kept {
		if name, isValue := nameOf(d, k.RecordOrder); isValue && k.Record.Slot.Form != record.Immutable && !movable(d, k.Record.Slot) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// Carry has the user's agent renew the values that came with a move, which name the old one
// as their keeper. Once that has worked on any device, it asks the agent nothing.
func Carry(ctx context.Context, d *device.Device) error {
	if len(d.Self.Moves) == 0 {
		return nil
	}
	row := state.Row(strconv.Itoa(len(d.Self.Moves)))
	done, err := device.Peek(d, func(s device.Tx) bool {
		done, _ := carried.Get(s.State, row)
		return done
	})
	if err != nil || done {
		return err
	}
	kept, err := Kept(ctx, d, record.Key{})
	for i := 0; i < len(kept) && err == nil; i++ {
		err = carry(ctx, d, kept[i].RecordOrder)
	}
	switch {
	case err == nil:
		return d.Apply(func(s device.Tx) { carried.Init(s.State, row, true) })
	case device.CutOff(err):
		return err
	}
	d.Warn(fmt.Errorf("what you keep in the directory is not all renewed since your move; later syncs will try again: %w", err))
	return nil
}

// carry puts a value in a new slot. The old record is left to expire, and a removal takes both.
func carry(ctx context.Context, d *device.Device, old wire.RecordOrder) error {
	r := old.Record
	name, isValue := nameOf(d, old)
	if !isValue || !movable(d, r.Slot) {
		return nil
	}
	if _, err := PutValue(ctx, d, name, r.Value, PutOptions{Form: r.Slot.Form, TTL: old.TTL, Keep: true}); err != nil {
		return err
	}
	return Release(ctx, d, r.Slot)
}
