package ua

import (
	"context"
	"io"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/compose"
	"example.org/ums/ua/internal/named"
	"example.org/ums/ua/internal/sending"
)

// MaxRecipients bounds the recipients of one message.
const MaxRecipients = compose.MaxRecipients

// Draft is a message to be sent, with a Subject, Text and Attachments. Each of To,
// Cc and Bcc has addresses, names of targets, or invites. The message shows the
// addresses in To and Cc, and no other recipient.
type Draft = compose.Draft

// Send seals a message and posts it to each recipient. One whom ums is known not
// to reach, and never has, gets it as internet mail, if the user's server sends any.
//
// If a recipient is known to be wrong, it sends nothing and fails. Otherwise the
// message is on disk when it returns: with the user's target agent, which will
// deliver it or say why not, or else in the outbox, for a later Sync. The result
// says which, for each recipient; [Agent.Await] waits for the end.
//
// A live target must be the only recipient. The message then reaches those who
// listen, or Send fails; nothing keeps it.
func (a *Agent) Send(ctx context.Context, draft Draft) (Outgoing, error) {
	return a.sendOne(ctx, a.composer().Letter(draft))
}

// SendRaw is Send for a whole RFC 5322 message, which is sealed byte for byte.
func (a *Agent) SendRaw(ctx context.Context, to []string, message io.Reader) (Outgoing, error) {
	return a.sendOne(ctx, a.composer().Raw(to, message))
}

// SendTexts is Send for any number of plain texts, each a message of its own.
// They are committed together, and so cost much less than a Send each.
func (a *Agent) SendTexts(ctx context.Context, to []string, subject string, texts ...string) ([]Outgoing, error) {
	return a.send(ctx, a.composer().Texts(to, subject, texts))
}

// Batches is a source of texts.
type Batches interface {
	// Next returns some, and does not wait for any.
	Next() []string
	// More reports whether Next would return any.
	More() bool
}

// SendBurst is SendTexts for one batch after another, for as long as more are waiting.
// It syncs once, and then seals each batch while the server takes the one before.
// Report is given the messages of each, in order.
//
// It ends early once a message has failed or could not leave, and may then be called again.
// If it fails, none of the last batch was sent, and all the others have been reported.
func (a *Agent) SendBurst(ctx context.Context, to []string, subject string, texts Batches, report func([]Outgoing)) error {
	c := a.composer()
	next := func() compose.Job { return c.Texts(to, subject, texts.Next()) }
	return sending.Burst(ctx, c, sending.Jobs{Next: next, More: texts.More}, report)
}

// WithStrategy returns a view of the agent whose new messages have a strategy of
// their own. That can ask for more copies of a body than its target's gives, and
// never for fewer. Closing either closes both.
func (a *Agent) WithStrategy(routine tism.Routine) *Agent {
	view := *a
	view.strategy = routine
	return &view
}

func (a *Agent) composer() compose.Composer {
	return compose.Composer{Device: a.device, Strategy: a.strategy, FindTarget: named.Find}
}

func (a *Agent) sendOne(ctx context.Context, job compose.Job) (Outgoing, error) {
	sent, err := a.send(ctx, job)
	if err != nil {
		return Outgoing{}, err
	}
	return sent[0], nil
}

func (a *Agent) send(ctx context.Context, job compose.Job) ([]Outgoing, error) {
	return sending.Send(ctx, a.composer(), job)
}
