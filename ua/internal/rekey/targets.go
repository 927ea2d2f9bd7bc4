package rekey

import (
	"example.org/ums/keys"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/roster"
	"example.org/ums/ua/internal/rotation"
	"example.org/ums/ua/internal/state"
)

// begun has the generations in which the user's targets have been seen to. Its
// rows take that generation's secret, so no earlier device can have written one.
const begun state.Table[bool] = "targets-begun"

// Targets plans the rotation of the open targets that the user owns, and gives
// notice of their new identity in those where they have a seat. Call it on a device
// that has caught up. It acts once in each generation, on whichever device is first.
func Targets(d *device.Device) error {
	if d.Self.Generation() <= 1 {
		return nil
	}
	secret := keys.Secret(d.Self.Account).Derive("targets begun")
	return d.Apply(func(tx device.Tx) {
		if done, _ := begun.Get(tx.State, state.Row(secret[:])); done {
			return
		}
		begun.Init(tx.State, state.Row(secret[:]), true)
		rotation.Restart(tx)
		rosters := roster.Tx{Tx: tx}
		for _, t := range tx.Named() {
			if _, seated := rosters.SeatOf(t.ID, tx.Self.Address()); seated && !t.Owns() {
				rosters.GiveNotice(t)
			}
		}
	})
}
