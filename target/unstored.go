package target

import (
	"errors"
	"fmt"

	"example.org/ums/tism"
)

// ErrUnstored marks an entry that was to be kept in a target that keeps none.
var ErrUnstored = errors.New("the target is live: it stores nothing, and takes posts only from those who are online")

// AdmitUnstored is [Admit] for an item that is passed on and not kept. It must be
// a fresh post that travels whole.
func AdmitUnstored(c *Charter, item Item, now tism.Time) error {
	switch {
	case !c.Descriptor.Unstored || item.TISM == nil:
		return errors.New("only posts to a live target are passed on unstored")
	case item.TISM.Large():
		return fmt.Errorf("%w: %d bytes against %d", ErrTooLarge, item.TISM.Size, tism.MaxSmall)
	case item.Entry.Time < now.Add(-MaxAhead):
		return ErrTooOld
	}
	stored := *c
	stored.Descriptor.Unstored = false
	return Admit(&stored, item, now)
}
