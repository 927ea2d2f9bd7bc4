package ua

import (
	"context"
	"crypto/rand"
	"io"
	"slices"
	"strings"
	"time"

	"example.org/ums/keys"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/letter"
)

// Draft is a message to be sent.
type Draft struct {
	// Each recipient is an address, the name of a target, or an invite. The
	// message shows the addresses in To and Cc, and no other recipient.
	To, Cc, Bcc []string
	Subject     string
	Text        io.Reader
	Attachments []letter.Attachment
}

// Send seals a message and posts it to each recipient.
//
// If a recipient is known to be wrong, it sends nothing and fails. Otherwise the
// message is on disk when it returns: with the user's target agent, which will
// deliver it or say why not, or else in the outbox, for a later Sync. The result
// says which, for each recipient; [Agent.Await] waits for the end.
func (a *Agent) Send(ctx context.Context, draft Draft) (Outgoing, error) {
	return a.sendLetter(ctx, draft, letter.Header{Subject: draft.Subject})
}

func (a *Agent) sendLetter(ctx context.Context, draft Draft, header letter.Header) (Outgoing, error) {
	header.From = []letter.Mailbox{{Address: string(a.Address())}}
	header.To, header.Cc = shownAddresses(draft.To), shownAddresses(draft.Cc)
	header.Date, header.MessageID = a.self.Now().Std().Local(), strings.ToLower(rand.Text())+"@"+string(a.self.Domain())
	return a.sendOne(ctx, slices.Concat(draft.To, draft.Cc, draft.Bcc), func() (replica.Sealed, error) {
		return a.sealLetter(ctx, letter.Draft{Header: header, Text: draft.Text, Attachments: draft.Attachments})
	})
}

func shownAddresses(recipients []string) []letter.Mailbox {
	var shown []letter.Mailbox
	for _, text := range splitRecipients(recipients) {
		if address, err := keys.ParseAddress(text); err == nil {
			shown = append(shown, letter.Mailbox{Address: string(address)})
		}
	}
	return shown
}

// SendRaw is Send for a whole RFC 5322 message, which is sealed byte for byte.
func (a *Agent) SendRaw(ctx context.Context, to []string, message io.Reader) (Outgoing, error) {
	return a.sendOne(ctx, to, func() (replica.Sealed, error) { return a.sealMail(ctx, message) })
}

// SendTexts is Send for any number of plain texts, each a message of its own.
// They are committed together, and so cost much less than a Send each.
func (a *Agent) SendTexts(ctx context.Context, to []string, subject string, texts ...string) ([]Outgoing, error) {
	return a.send(ctx, to, func() ([]replica.Sealed, error) {
		all := make([]replica.Sealed, len(texts))
		for i, text := range texts {
			var err error
			if all[i], err = a.seal(ctx, textSummary(subject, text), strings.NewReader(text)); err != nil {
				return nil, err
			}
		}
		return all, nil
	})
}

func (a *Agent) sendOne(ctx context.Context, to []string, seal func() (replica.Sealed, error)) (Outgoing, error) {
	sent, err := a.send(ctx, to, func() ([]replica.Sealed, error) {
		message, err := seal()
		return []replica.Sealed{message}, err
	})
	if err != nil {
		return Outgoing{}, err
	}
	return sent[0], nil
}

// send finds the recipients before it seals, which may take long.
func (a *Agent) send(ctx context.Context, to []string, seal func() ([]replica.Sealed, error)) ([]Outgoing, error) {
	recipients, err := a.findRecipients(ctx, to)
	if err != nil {
		return nil, err
	}
	all, err := seal()
	if err != nil {
		return nil, err
	}
	flush := &flushing{Agent: a, lookedUp: recipients.waiting}
	if slices.ContainsFunc(all, func(m replica.Sealed) bool { return m.TISM.Large() }) {
		// Taken before the outbox has it, so that the upload is this call's.
		lock := a.uploadLock()
		if flush.uploader, err = lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
			return nil, err
		}
		defer lock.Close()
	}
	sent, refs := make([]Outgoing, len(all)), make([][]outbox.Ref, len(all))
	err = a.apply(func(s session) {
		for i, message := range all {
			refs[i] = s.Enqueue(message, recipients.all, recipients.waiting)
			sent[i] = outgoing(message.ID, refs[i], s.Delivery)
		}
	})
	if err != nil {
		return nil, err
	}
	// From here on the message is safe, so no trouble is the call's failure.
	trouble := recipients.offline
	if trouble == nil {
		trouble = flush.run(ctx)
	}
	a.warn(a.apply(func(s session) {
		for i := range sent {
			sent[i] = outgoing(sent[i].ID, refs[i], func(ref outbox.Ref) (outbox.Delivery, bool) { return s.FirstTry(ref, trouble) })
		}
	}))
	return sent, nil
}

func outgoing(id tism.ID, refs []outbox.Ref, get func(outbox.Ref) (outbox.Delivery, bool)) Outgoing {
	sent := Outgoing{ID: id}
	for _, ref := range refs {
		if d, ok := get(ref); ok {
			sent.Deliveries = append(sent.Deliveries, showDeliveries(d)...)
		}
	}
	return sent
}
