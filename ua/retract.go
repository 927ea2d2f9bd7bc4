package ua

import (
	"context"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/sending"
)

// Retract takes a post back from everyone: any post in a target of the user's
// own, and their own post in another's that allows it. It is on disk when this
// returns, and the result says how far it has come, as for [Agent.Send].
func (a *Agent) Retract(ctx context.Context, id tism.ID) (Outgoing, error) {
	return a.RetractFrom(ctx, id, "")
}

// RetractFrom is Retract in one target alone. Someone else's post that is in several
// of the user's targets can be taken out only so.
func (a *Agent) RetractFrom(ctx context.Context, id tism.ID, name string) (Outgoing, error) {
	if err := a.talk.Recall(ctx, id); err != nil {
		return Outgoing{}, err
	}
	var made []outbox.Delivery
	err := a.updateFull(func(s session) error {
		m, err := s.Message(id)
		if err == nil {
			made, err = s.Retract(m, name)
		}
		return err
	})
	if err != nil {
		return Outgoing{}, err
	}
	trouble := a.device.Flush(ctx)
	return peek(a, func(s session) Outgoing {
		return Outgoing{ID: id, Deliveries: sending.Show(s.AfterRetracting(made, trouble)...)}
	})
}
