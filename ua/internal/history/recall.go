package history

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/uplink"
)

// refused has when a chain's past was last found to be not merely out of reach.
// That may be a server's lie, so it is asked for again after restFor.
const refused kv.Table[tism.Time] = "past-refused" // the latest link

const restFor = 24 * time.Hour

// Recall fills the gaps in the user's chains. It warns of one that has to wait,
// and fails only if the device cannot talk to its agent.
func Recall(ctx context.Context, d *device.Device) error {
	gapped, err := device.Peek(d, func(tx device.Tx) []replica.Held {
		return slices.DeleteFunc(tx.Named(), func(t replica.Held) bool {
			last, _ := refused.Get(tx.DB, t.ID[:])
			return last > tx.Now.Add(-restFor) || !hasGap(tx, t)
		})
	})
	if err == nil {
		err = each(ctx, d, gapped, fill)
	}
	if err != nil {
		return err
	}
	own, err := device.Peek(d, device.Tx.Returned)
	if err != nil {
		return err
	}
	return each(ctx, d, own, reread)
}

func each(ctx context.Context, d *device.Device, all []replica.Held, do func(context.Context, *device.Device, replica.Held) error) error {
	for _, t := range all {
		if err := do(ctx, d, t); errors.Is(err, uplink.ErrOffline) || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		} else if err != nil {
			d.Warn(device.StaleError(t, err))
		}
	}
	return nil
}

// hasGap reports whether a title in a chain leads back to a link that the user
// does not read as part of it.
func hasGap(tx device.Tx, t replica.Held) bool {
	for range MaxLinks - 1 {
		charter, _ := tx.Charter(t.ID)
		title := Link{Access: t.Access, Charter: charter}.title()
		if title.Past == (target.Past{}) {
			break
		}
		earlier, held := tx.Held(title.Follows.From)
		after, linked := tx.Successor(title.Follows.From)
		if !held || !linked || after.ID != t.ID || !earlier.Reads() || tx.HasLeft(earlier.ID) {
			return true
		}
		t = earlier
	}
	return false
}

func fill(ctx context.Context, d *device.Device, head replica.Held) error {
	charter, err := device.Peek(d, func(tx device.Tx) target.Charter { c, _ := tx.Charter(head.ID); return c })
	if err != nil {
		return err
	}
	lineage, trouble := Trace(ctx, d, head.Access, charter)
	err = d.Apply(func(tx device.Tx) {
		if !lineage.Adopt(tx) || wire.Final(trouble) {
			refused.Put(tx.DB, head.ID[:], tx.Now)
		}
	})
	return errors.Join(err, trouble)
}

// reread gets back the list of a link that a former owner has returned to. The
// feed has brought that once, and no follow brings it again.
func reread(ctx context.Context, d *device.Device, t replica.Held) error {
	if err := d.Unite(ctx, t.Access); err != nil {
		return err
	}
	return d.Apply(func(tx device.Tx) { tx.CaughtUp(t.ID) })
}
