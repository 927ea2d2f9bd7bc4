package ua

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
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
	header.Date, header.MessageID = a.options.Clock(), strings.ToLower(rand.Text())+"@"+string(a.domain())
	return a.sendOne(ctx, slices.Concat(draft.To, draft.Cc, draft.Bcc), func() (sealed, error) {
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
	return a.sendOne(ctx, to, func() (sealed, error) { return a.sealMail(ctx, message) })
}

// SendTexts is Send for any number of plain texts, each a message of its own.
// They are committed together, and so cost much less than a Send each.
func (a *Agent) SendTexts(ctx context.Context, to []string, subject string, texts ...string) ([]Outgoing, error) {
	return a.send(ctx, to, func() ([]sealed, error) {
		all := make([]sealed, len(texts))
		for i, text := range texts {
			var err error
			if all[i], err = a.seal(ctx, textSummary(subject, text), strings.NewReader(text)); err != nil {
				return nil, err
			}
		}
		return all, nil
	})
}

func (a *Agent) sendOne(ctx context.Context, to []string, seal func() (sealed, error)) (Outgoing, error) {
	sent, err := a.send(ctx, to, func() ([]sealed, error) {
		message, err := seal()
		return []sealed{message}, err
	})
	if err != nil {
		return Outgoing{}, err
	}
	return sent[0], nil
}

// send finds the recipients before it seals, which may take long.
func (a *Agent) send(ctx context.Context, to []string, seal func() ([]sealed, error)) ([]Outgoing, error) {
	recipients, err := a.findRecipients(ctx, to)
	if err != nil {
		return nil, err
	}
	all, err := seal()
	if err != nil {
		return nil, err
	}
	mode := background
	if slices.ContainsFunc(all, func(m sealed) bool { return m.tism.Large() }) {
		// Taken before the outbox has it, so that the upload is this call's.
		lock := a.uploadLock()
		if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
			return nil, err
		}
		defer lock.Close()
		mode = uploader
	}
	slots := map[tism.ID][]slot{}
	err = a.update(func(s *session) (err error) {
		for _, message := range all {
			if slots[message.id], err = s.enqueue(message, recipients); err != nil {
				break
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	// From here on the message is safe, so no failure is the call's.
	trouble := recipients.offline
	if trouble == nil {
		_, trouble = a.hand(ctx, mode)
	}
	return a.report(all, slots, trouble)
}

func (a *Agent) uploadLock() *flock.Flock { return flock.New(filepath.Join(a.dir, uploadLock)) }

// report says how far new messages have come. A sender who is here to hear it
// is told of their own full quota at once; it is not left to wait in the outbox.
func (a *Agent) report(all []sealed, slots map[tism.ID][]slot, trouble error) ([]Outgoing, error) {
	var sent []Outgoing
	err := a.update(func(s *session) error {
		for _, message := range all {
			outgoing := Outgoing{ID: message.id}
			for _, slot := range slots[message.id] {
				d, ok := deliveries.Get(s.Tx, slot.key(message.id))
				if d.Status == wire.Local && d.Reason == nil && trouble != nil {
					d.Reason = wire.AsError(trouble)
					s.saveDelivery(d)
				}
				if d.Status == wire.Local && d.Reason != nil && errors.Is(d.Reason, wire.Full) {
					d.Status = wire.Failed
					s.saveDelivery(d)
				}
				if ok && d.shown() {
					outgoing.Deliveries = append(outgoing.Deliveries, d.show())
				}
			}
			sent = append(sent, outgoing)
		}
		return nil
	})
	return sent, err
}
