package rotation

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/history"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/roster"
	"example.org/ums/ua/internal/uplink"
)

// followOpen takes the user on to the successors of open targets. No handover
// comes to one who holds no more than those give out, so the way on is the way
// in: by name, at the agent of the owner or their heir.
func followOpen(ctx context.Context, d *device.Device) error {
	stranded, err := device.Peek(d, func(tx device.Tx) []replica.Held {
		return slices.DeleteFunc(tx.Named(), func(t replica.Held) bool {
			final, over := tx.Final(t.ID)
			_, seated := roster.Tx{Tx: tx}.SeatOf(t.ID, tx.Self.Address())
			return !over || final.Audience == target.Invitees || final.Phase != target.Closed || t.Owns() || seated || tx.Dismissed(t.ID)
		})
	})
	for _, old := range stranded {
		if err := seek(ctx, d, old); errors.Is(err, uplink.ErrOffline) || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		} else if err != nil {
			d.Warn(device.StaleError(old, err))
		}
	}
	return err
}

func seek(ctx context.Context, d *device.Device, old replica.Held) error {
	var domain keys.Domain
	was, err := device.Peek(d, func(tx device.Tx) target.Title {
		title := tx.PresentTitle(old)
		domain = cmp.Or(title.Heir, roster.Tx{Tx: tx}.NamedAt(old))
		return title
	})
	if err != nil {
		return err
	}
	invite, err := d.Seek(ctx, was.Name, domain)
	if err != nil {
		return err
	}
	charter, err := device.Peek(d, func(tx device.Tx) target.Charter { c, _ := tx.Charter(invite.Target); return c })
	if err != nil {
		return err
	}
	access, err := target.Unlock(charter.Descriptor, invite.Secrets())
	if err != nil {
		return err
	}
	// Going on without the links between would lose their posts, so that waits.
	lineage, err := history.Trace(ctx, d, access, charter)
	if !lineage.Has(old.ID) && err != nil && !wire.Final(err) {
		return err
	}
	var next replica.Held
	err = d.Update(func(tx device.Tx) error {
		// One who cannot read back cannot check the descent either, and takes the
		// agent's word for which target has the name, as they did on joining.
		title, _ := access.OpenTitle(charter.Policy.Title)
		proved := lineage.Has(old.ID) || title.Follows.Verify(&old.Descriptor, access.ID) == nil
		if _, held := tx.Held(access.ID); held || title.Follows == (target.Descent{}) || !proved && (tx.Present(title.Owner) != tx.Present(was.Owner) || was.Heir != "") {
			return errors.New("it has been rotated, and its name now leads elsewhere")
		}
		rosters := roster.Tx{Tx: tx}
		rosters.Admit(replica.Held{Access: access, Home: charter.Policy.Home, Title: old.Title}, charter)
		if lineage.Adopt(tx); !tx.Replaced(old.ID) {
			rosters.GoOn(old, access, charter)
		}
		next, _ = tx.Head(old.ID)
		return nil
	})
	if err == nil && next.Reads() {
		err = d.Follow(ctx, next)
	}
	return err
}
