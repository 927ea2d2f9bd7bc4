package office

import (
	"bytes"
	"context"
	"io"
	"time"

	"example.org/ums/keys"
	"example.org/ums/tism"
	"example.org/ums/ua/intake"
)

// Bequeath brings a user the bodies of a handover, in order. They need no mark: a device
// takes one any number of times, and shows none.
func (o *Office) Bequeath(ctx context.Context, heir keys.Name, bodies [][]byte) error {
	inbox, err := o.unlock(ctx, heir)
	if err != nil {
		return err
	}
	var now tism.Time
	for _, body := range bodies {
		now = max(tism.At(time.Now()), now+1)
		parcel := &intake.Parcel{Key: tism.NewKey()}
		draft := tism.Draft{Summary: tism.Summary{Type: tism.Bequest}, Created: now, Body: bytes.NewReader(body)}
		if parcel.TISM, parcel.BodyHash, err = tism.SealHashed(draft, o.porter.Speaker, parcel.Key, io.Discard); err != nil {
			return err
		}
		if _, err := o.porter.Admit(ctx, []intake.Post{{Parcel: parcel, To: inbox}}, false); err != nil {
			return err
		}
	}
	return nil
}
