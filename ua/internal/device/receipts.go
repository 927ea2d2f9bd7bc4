package device

import (
	"context"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// receiptPatience is how long after one receipt the next is expected.
const receiptPatience = time.Second

// Receipts returns the outcomes of the first of some posts, for as long as those keep
// being delivered. Unlike a sync, it takes in no mail, and learns of no trouble.
func (d *Device) Receipts(ctx context.Context, posts []target.EntryID) (outcomes []wire.Outcome) {
	wakes, _, err := d.Home.News(ctx)
	for patience := time.After(receiptPatience); err == nil && len(posts) > 0; {
		asked := posts[:min(len(posts), wire.MaxItems)]
		var arrived []wire.Outcome
		if arrived, err = wire.Arrived.Call(ctx, d.Home, asked); err != nil || len(arrived) > len(asked) {
			break
		}
		if len(arrived) > 0 {
			outcomes, posts, patience = append(outcomes, arrived...), posts[len(arrived):], time.After(receiptPatience)
		}
		if len(arrived) == len(asked) {
			continue
		}
		select {
		case <-wakes:
		case <-patience:
			return outcomes
		case <-ctx.Done():
			return outcomes
		}
	}
	return outcomes
}
