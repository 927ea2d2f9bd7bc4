package folder

import (
	"context"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
)

// Keep files a message that the user has sealed for themselves, and returns the
// number of its copy.
func Keep(ctx context.Context, d *device.Device, message replica.Sealed, filing *target.Filing) (n shelf.Number, _ error) {
	to := shelf.FolderID(filing.Folder)
	if to == shelf.Sent {
		// It may have been sent from another device. Keep meets any trouble again.
		_ = d.CatchUp(ctx)
	}
	if n, err := keepPosted(ctx, d, message, to); n != 0 || err != nil {
		d.Warn(d.Bodies.Remove(message.ID))
		return n, err
	}
	err := d.Keep(ctx, message, filing, func(tx device.Tx, id tism.ID) error {
		m, err := tx.Message(id)
		if err != nil {
			return wire.Unavailable.Errorf("the message was deleted as it was being filed")
		}
		if n = m.Copies[0].Number; to == shelf.Sent {
			On(d, tx).replaceTwin(m)
		}
		return nil
	})
	return n, err
}
