// Package sending takes a job from package compose to the outbox or to a live target,
// and shows the user what becomes of it. Package ua documents what it promises.
package sending

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/outbox"
)

// Delivery is how far one message has come towards one recipient.
type Delivery struct {
	Message tism.ID
	To      string
	// Subject is the message's, or else the start of its text.
	Subject string
	Since   time.Time
	Status  wire.Status
	// Reason says why it failed or is waiting, with one of package wire's kinds.
	Reason error
	// Internet says that it goes as ordinary mail, unsealed beyond the server.
	Internet bool

	ref   outbox.Ref
	entry target.EntryID
}

// Show describes those that the user asked for.
func Show(all ...outbox.Delivery) (shown []Delivery) {
	for _, d := range all {
		each := Delivery{Message: d.Message, To: d.To, Subject: d.Subject, Since: d.Slot.Since().Std(), Status: d.Status, Internet: d.Internet, ref: d.Ref, entry: d.EntryID}
		if d.Reason != nil {
			each.Reason = d.Reason
		}
		if d.Shown() {
			shown = append(shown, each)
		}
	}
	return shown
}

// Outgoing is a message that was sent, with a delivery for each recipient.
type Outgoing struct {
	ID         tism.ID
	Deliveries []Delivery
}

// Status returns that of the delivery which has done worst.
func (o Outgoing) Status() wire.Status {
	for _, status := range []wire.Status{wire.Failed, wire.Local, wire.Queued} {
		if slices.ContainsFunc(o.Deliveries, func(d Delivery) bool { return d.Status == status }) {
			return status
		}
	}
	return wire.Delivered
}

// Err returns the reasons of the deliveries that have failed, if any has.
func (o Outgoing) Err() error {
	var failures []error
	for _, d := range o.Deliveries {
		if d.Status == wire.Failed {
			failures = append(failures, fmt.Errorf("not delivered to %s: %w", d.To, d.Reason))
		}
	}
	return errors.Join(failures...)
}

// ReachedNobody reports whether every delivery has failed.
func (o Outgoing) ReachedNobody() bool {
	return !slices.ContainsFunc(o.Deliveries, func(d Delivery) bool { return d.Status != wire.Failed })
}
