package news

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/spool"
)

// patience is how long a poster waits to hear from the groups' homes.
const patience = 5 * time.Second

// await gives the homes a moment, so that the poster hears of a refusal at once,
// and finds the article on looking. The message is safe whatever happens here.
func (to destination) await(ctx context.Context, d *device.Device, id tism.ID) (string, error) {
	var posted []outbox.Delivery
	var record spool.Record
	waitUntil(ctx, d, func(s device.Tx) bool {
		record, _ = spoolOf(s).Record(id)
		posted = slices.DeleteFunc(s.Deliveries(id), func(d outbox.Delivery) bool { return d.Own })
		taken := count(posted, wire.Delivered)
		return taken+count(posted, wire.Failed) == len(posted) && (to.moderator != "" || len(record.Places) >= taken)
	})
	switch failed := count(posted, wire.Failed); {
	case failed > 0 && failed == len(posted):
		return "", failure(posted)
	case failed > 0:
		return "Posted, but " + failure(posted).Error(), nil
	case to.moderator != "":
		return "Mailed to the moderator, " + string(to.moderator), nil
	case record.MessageID == "":
		return "Posted; it will show once the newsgroup's home has it", nil
	}
	return "<" + record.MessageID + "> Posted", nil
}

// waitUntil gives up when its patience ends. It relies on the device being run.
func waitUntil(ctx context.Context, d *device.Device, done func(device.Tx) bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for ctx.Err() == nil {
		changed := d.Changed()
		if over, err := device.Peek(d, done); over || err != nil {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func count(all []outbox.Delivery, status wire.Status) (n int) {
	for _, d := range all {
		if d.Status == status {
			n++
		}
	}
	return n
}

// failure tells of those that have failed.
func failure(all []outbox.Delivery) error {
	var reasons []string
	for _, d := range all {
		if d.Status == wire.Failed {
			reasons = append(reasons, fmt.Sprintf("%s refused it: %v", d.To, d.Reason))
		}
	}
	return wire.Denied.Errorf("%s", strings.Join(reasons, "; "))
}
