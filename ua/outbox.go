package ua

import (
	"context"
	"iter"

	"example.org/ums/ua/internal/sending"
)

// Delivery is how far one message has come towards one recipient.
type Delivery = sending.Delivery

// Outgoing is a message that was sent, with its ID and a delivery for each recipient.
// Its Status is that of the one which has done worst, and Err has the reasons of any that failed.
type Outgoing = sending.Outgoing

// Outbox yields what is on its way, and what was settled in the last 30 days,
// from all of the user's devices, oldest message first. An error ends the list.
func (a *Agent) Outbox() iter.Seq2[Delivery, error] {
	return sending.Outbox(a.device)
}

// Unsent returns the deliveries that are on this device only.
func (a *Agent) Unsent() ([]Delivery, error) {
	return peek(a, func(s session) (all []Delivery) {
		for d := range s.Unsent() {
			all = append(all, sending.Show(d)...)
		}
		return all
	})
}

// SetAside copies the deliveries that could not leave to files beside the cache, and
// deletes the files of those that have. Should the cache be lost, the next one sends them.
// It is for one goroutine at a time.
func (a *Agent) SetAside() error { return a.device.SetAside() }

// Await syncs until every delivery of a message is settled, and returns them as
// they then are. It warns of each reason for which one is waiting.
func (a *Agent) Await(ctx context.Context, sent Outgoing) (Outgoing, error) {
	return sending.Await(ctx, a.device, sent)
}

// Expect takes in the receipts of some messages for as long as those keep coming, and
// updates their deliveries. It does not sync, so for many messages it costs far less
// than Await, which is then needed only for those that have met trouble.
func (a *Agent) Expect(ctx context.Context, sent []Outgoing) error {
	return sending.Expect(ctx, a.device, sent)
}

// Track returns a message's deliveries as this device has them now.
func (a *Agent) Track(sent Outgoing) (Outgoing, error) { return sending.Track(a.device, sent) }

// Cancel stops what has not yet been delivered of the message whose ID starts
// with prefix, and returns all its deliveries. A post that is crossing to its
// home at that moment may still arrive, and is then shown as delivered.
func (a *Agent) Cancel(ctx context.Context, prefix string) (Outgoing, error) {
	return sending.Cancel(ctx, a.device, prefix)
}
