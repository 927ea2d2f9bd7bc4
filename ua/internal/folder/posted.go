package folder

import (
	"context"
	"slices"
	"strings"
	"time"

	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
)

// keepPosted is for a mail client that saves what it has just posted in the target's
// own folder. The post stands for that copy, under a new number, which is returned. It
// returns zero for any other mail, and if the post is slow to come.
func keepPosted(ctx context.Context, d *device.Device, saved replica.Sealed, to shelf.FolderID) (n shelf.Number, _ error) {
	const justNow, patience = 10 * time.Minute, 5 * time.Second
	head := saved.Summary
	if head.MessageID == "" || d.Self.Now().Sub(head.Date).Abs() > justNow || !slices.ContainsFunc(strings.Fields(head.To), address.IsReserved) {
		return 0, nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		changed, here := d.Changed(), false
		_ = d.CatchUp(ctx) // Keep meets any trouble again.
		coming, err := device.Peek(d, func(tx device.Tx) bool {
			_, _, here = tx.PostedTwin(head, saved.TISM.Size, to)
			return tx.Posting(head.MessageID, to, justNow)
		})
		if here && err == nil {
			err = d.UpdateFull(func(tx device.Tx) error {
				if m, c, ok := tx.PostedTwin(head, saved.TISM.Size, to); ok {
					n = tx.Move(m, c, to).Number
				}
				return nil
			})
		}
		if here || !coming || err != nil {
			return n, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return 0, nil
		}
	}
}
