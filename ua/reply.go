package ua

import (
	"context"
	"errors"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/compose"
)

// Reply sends a draft in answer to a message, in its thread, and flags that as
// answered. The answer to a post in a shared target goes there if the user may
// post, and else to its author. Any other goes to whoever signed the message or
// passed it on, unless that was an alias's service; only for [Unsigned] mail does a header say where. The draft's own
// recipients get it too.
func (a *Agent) Reply(ctx context.Context, id tism.ID, draft Draft) (Outgoing, error) {
	return a.reply(ctx, id, "", draft, false)
}

// ReplyAll is Reply with a copy to the others whom the message's header names.
// It warns of, and leaves out, any that is no address.
func (a *Agent) ReplyAll(ctx context.Context, id tism.ID, draft Draft) (Outgoing, error) {
	return a.reply(ctx, id, "", draft, true)
}

// ReplyIn is Reply in one of the targets where the message is posted, such as a
// group that has been made of private mail.
func (a *Agent) ReplyIn(ctx context.Context, id tism.ID, name string, draft Draft) (Outgoing, error) {
	return a.reply(ctx, id, name, draft, false)
}

// Addressees returns where Reply, or with all ReplyAll, would send an answer.
func (a *Agent) Addressees(ctx context.Context, id tism.ID, all bool) ([]string, error) {
	job, err := a.answer(ctx, id, "", Draft{}, all)
	return job.To(), err
}

func (a *Agent) answer(ctx context.Context, id tism.ID, in string, draft Draft, all bool) (compose.Job, error) {
	m, err := a.Message(id)
	if err != nil {
		return compose.Job{}, err
	}
	return a.composer().Reply(ctx, compose.Original{
		ID: id, From: m.From, As: m.As, Via: m.Via, Alias: m.Alias, Trust: m.Trust, ViaTrust: m.ViaTrust, Addressed: len(m.To) > 0, InSent: m.Folder == Sent, In: in,
	}, draft, all)
}

func (a *Agent) reply(ctx context.Context, id tism.ID, in string, draft Draft, all bool) (Outgoing, error) {
	job, err := a.answer(ctx, id, in, draft, all)
	if err != nil {
		return Outgoing{}, err
	}
	sent, err := a.sendOne(ctx, job)
	if err == nil {
		a.device.Warn(errors.Join(a.SetFlag(Answered, true, id), a.SetFlag(Seen, true, id)))
	}
	return sent, err
}

// Forward passes a message on. A draft with nothing but recipients posts the
// message itself: nothing is uploaded again, and they see its author's signature
// and who passed it on. Any other is a new message with the original attached, as
// is one that some recipient gets as internet mail, or that was imported or saved.
func (a *Agent) Forward(ctx context.Context, id tism.ID, draft Draft) (Outgoing, error) {
	return a.sendOne(ctx, a.composer().Forward(id, draft))
}
