package rekey

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/roster"
	"example.org/ums/ua/internal/rotation"
	"example.org/ums/ua/internal/state"
)

// begun has the generations in which the user's targets have been seen to. Its
// rows take that generation's secret, so no earlier device can have written one.
const begun state.Table[bool] = "targets-begun"

// Targets rotates the open targets that the user owns, and gives notice of the
// user's new identity in those where they have a seat, once in each generation. A
// rotation that has to wait is warned of, and goes on with each sync.
func Targets(ctx context.Context, d *device.Device) error {
	secret := keys.Secret(d.Self.Account).Derive("targets begun")
	err := d.Apply(func(tx device.Tx) {
		if done, _ := begun.Get(tx.State, state.Row(secret[:])); done {
			return
		}
		begun.Init(tx.State, state.Row(secret[:]), true)
		rosters := roster.Tx{Tx: tx}
		for _, t := range tx.Named() {
			if t.Owns() {
				_ = rotation.Begin(tx, t) // One that is closed for good takes no more posts.
			} else if _, seated := rosters.SeatOf(t.ID, tx.Self.Address()); seated {
				rosters.GiveNotice(t)
			}
		}
	})
	if err != nil {
		return err
	}
	return rotation.Advance(ctx, d)
}
