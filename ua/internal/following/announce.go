package following

import (
	"strconv"

	"example.org/ums/internal/codec"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/roster"
	"example.org/ums/ua/internal/state"
)

// announced has the moves of the user's own that others have been told of.
const announced state.Table[bool] = "announced" // serial

// inLetter is how many notices a letter has at most, so that it travels with its entry.
const inLetter = 32

// Announce tells the user's correspondents, and the members of their shared targets, of
// the user's new address. Call it on a device that has caught up. It acts once after each
// move, on whichever device is first.
func Announce(d *device.Device) error {
	moves := d.Self.Moves
	if len(moves) == 0 {
		return nil
	}
	row := state.Row(strconv.Itoa(len(moves)))
	return d.Apply(func(s device.Tx) {
		if done, _ := announced.Get(s.State, row); done {
			return
		}
		announced.Init(s.State, row, true)
		tx, letter := roster.Tx{Tx: s}, codec.Encode(moves[max(0, len(moves)-inLetter):])
		for _, address := range tx.Correspondents() {
			tx.Tell(people.MoveLetter, letter, roster.To(address))
		}
		for _, t := range tx.Named() {
			if _, seated := tx.SeatOf(t.ID, tx.Self.Address()); seated && !tx.Dismissed(t.ID) {
				tx.GiveNotice(t)
			}
			if t.Owns() {
				retitle(s, t)
			}
		}
	})
}

// retitle names the user's present address as the owner's, which is where members write.
func retitle(s device.Tx, t replica.Held) {
	title := s.PresentTitle(t)
	if title.Owner == s.Self.Address() || s.OwnCharter(t.Access).Policy.Phase != target.Open {
		return
	}
	title.Owner = s.Self.Address()
	sealed, err := t.SealTitle(title)
	if s.Fail(err); err == nil {
		s.Amend(t.Access, func(terms *target.Terms) { terms.Title = sealed })
	}
}
