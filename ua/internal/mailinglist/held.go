package mailinglist

import (
	"context"
	"fmt"
	"io"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
)

// Held is mail that waits for a list's owner. Nothing that it says of itself is verified.
type Held struct {
	// ID is the one that it will have in the group.
	ID tism.ID
	tism.Summary
	Size int64
	Why  wire.Doubt

	record wire.Held
	opened tism.Opened
}

// AllHeld returns a list's held mail, oldest first.
func AllHeld(ctx context.Context, d *device.Device, list keys.Address) ([]Held, error) {
	var all []Held
	for page := (wire.ListPage[keys.Hash]{List: list}); ; {
		records, err := wire.HeldMail.Call(ctx, d.Home, page)
		if err != nil || len(records) == 0 {
			slices.SortFunc(all, func(a, b Held) int { return slices.Compare(a.ID[:], b.ID[:]) })
			return all, err
		}
		for _, record := range records {
			h, err := open(d, record)
			if err != nil {
				return nil, fmt.Errorf("opening held mail: %w", err)
			}
			all, page.After = append(all, h), record.Mark
		}
	}
}

func open(d *device.Device, record wire.Held) (Held, error) {
	group, err := device.Peek(d, func(tx device.Tx) *target.Access { t, _ := tx.Held(record.Item.Entry.Target); return t.Access })
	if err != nil {
		return Held{}, err
	}
	if group == nil {
		return Held{}, target.ErrNotReader
	}
	post, err := group.Open(record.Item)
	if err != nil {
		return Held{}, err
	}
	return Held{record.Item.Entry.Pointer.TISM, post.Summary, record.Item.TISM.Size, record.Why, record, post.Opened}, nil
}

// Read returns the whole of held mail, and keeps none of it.
func Read(ctx context.Context, d *device.Device, h Held) io.Reader {
	return h.opened.Body(func(index int) ([]byte, error) {
		return wire.Get.Call(ctx, d.Home, wire.GetRequest{TISM: h.ID, Index: index})
	})
}

// Moderate has held mail posted, or deleted without a word to its sender.
func Moderate(ctx context.Context, d *device.Device, h Held, approve bool) error {
	_, err := wire.Moderate.Call(ctx, d.Home, wire.Moderation{List: h.record.List, Mark: h.record.Mark, Approve: approve})
	return err
}
