package keeper

import (
	"context"
	"time"

	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/store/records"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
)

// Await returns once write quorums have all that was published on a topic, and all of its
// removals. It gives up when ctx ends or a record has failed a few times; Run goes on trying.
func (k *Keeper) Await(ctx context.Context, topic string) error {
	const tries = 4
	errLate := wire.Unavailable.Errorf("the directory is out of reach, or full")
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		pending, err := records.Read(k.config.Store, func(b recordbook.Book) (pending bool, _ error) {
			for kept := range b.Orders(recordbook.Topic(topic), record.Slot{}) {
				waits := kept.Record.Removed || kept.Expires == 0
				if pending = pending || waits; waits && kept.Failures >= tries {
					return true, errLate
				}
			}
			return pending, nil
		})
		if err != nil || !pending {
			return err
		}
		select {
		case <-ctx.Done():
			return errLate
		case <-time.After(pause):
		}
	}
}
