package ua

import (
	"context"
	"crypto/rand"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/address"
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
	return a.sendLetter(ctx, draft, letter.Header{Subject: draft.Subject})
}

func (a *Agent) sendLetter(ctx context.Context, draft Draft, header letter.Header) (Outgoing, error) {
	return a.sendOne(ctx, a.to(slices.Concat(draft.To, draft.Cc, draft.Bcc)), func(bool) (replica.Sealed, error) {
		return a.sealDraft(ctx, draft, header)
	})
}

func (a *Agent) sealDraft(ctx context.Context, draft Draft, header letter.Header) (replica.Sealed, error) {
	header.From = []letter.Mailbox{{Address: string(a.Address())}}
	header.To, header.Cc = shownAddresses(draft.To), shownAddresses(draft.Cc)
	header.Date, header.MessageID = a.self.Now().Std().Local(), a.newMessageID()
	return a.sealLetter(ctx, letter.Draft{Header: header, Text: draft.Text, Attachments: draft.Attachments})
}

func (a *Agent) newMessageID() string {
	return strings.ToLower(rand.Text()) + "@" + string(a.self.Domain())
}

func shownAddresses(recipients []string) []letter.Mailbox {
	var shown []letter.Mailbox
	for _, text := range address.Split(recipients) {
		if mailbox, _, err := address.Parse(text); err == nil {
			shown = append(shown, letter.Mailbox{Address: mailbox})
		}
	}
	return shown
}

// SendRaw is Send for a whole RFC 5322 message, which is sealed byte for byte.
func (a *Agent) SendRaw(ctx context.Context, to []string, message io.Reader) (Outgoing, error) {
	return a.sendOne(ctx, a.to(to), func(bool) (replica.Sealed, error) { return a.sealMail(ctx, message, "") })
}

// SendTexts is Send for any number of plain texts, each a message of its own.
// They are committed together, and so cost much less than a Send each.
func (a *Agent) SendTexts(ctx context.Context, to []string, subject string, texts ...string) ([]Outgoing, error) {
	return a.send(ctx, a.to(to), func(internet bool) (all []replica.Sealed, err error) {
		all = make([]replica.Sealed, len(texts))
		for i := 0; i < len(texts) && err == nil; i++ {
			if text := strings.NewReader(texts[i]); internet {
				all[i], err = a.sealDraft(ctx, Draft{To: to, Text: text}, letter.Header{Subject: subject})
			} else {
				all[i], err = a.device.SealWith(ctx, a.strategy, textSummary(subject, texts[i]), text)
			}
		}
		return all, err
	})
}

// sending is how a message is to go.
type sending struct {
	to []string
	// envelope says that each of those is one address, as SMTP has it.
	envelope   bool
	returnPath string
	insist     bool
}

func (a *Agent) to(recipients []string) sending {
	return sending{to: recipients, returnPath: string(a.Address())}
}

func (a *Agent) sendOne(ctx context.Context, how sending, seal func(internet bool) (replica.Sealed, error)) (Outgoing, error) {
	sent, err := a.send(ctx, how, func(internet bool) ([]replica.Sealed, error) {
		message, err := seal(internet)
		return []replica.Sealed{message}, err
	})
	if err != nil {
		return Outgoing{}, err
	}
	return sent[0], nil
}

// send finds the recipients before it seals, which may take long. It tells seal
// whether any of them gets internet mail.
func (a *Agent) send(ctx context.Context, how sending, seal func(internet bool) ([]replica.Sealed, error)) ([]Outgoing, error) {
	posting, err := a.findRecipients(ctx, how)
	if err != nil {
		return nil, err
	}
	unstored, err := a.liveWay(posting)
	if err != nil {
		return nil, err
	}
	var limit int64
	for _, found := range posting.Found {
		limit = max(limit, found.MaxSize)
	}
	media, err := a.device.MediaWanted(posting.To)
	if err != nil {
		return nil, err
	}
	if posting.Messages, err = seal(limit > 0); err != nil {
		return nil, err
	}
	for _, m := range posting.Messages {
		if err = a.device.CheckMedia(ctx, m, media); limit > 0 && m.TISM.Size > limit {
			err = wire.TooLarge.Errorf("internet mail may be %s at most, and this is %s", humanize.IBytes(uint64(limit)), humanize.IBytes(uint64(m.TISM.Size)))
		}
		if err != nil {
			if !m.PassedOn {
				a.device.Warn(a.device.Bodies.Remove(m.ID))
			}
			return nil, err
		}
	}
	if unstored.Access != nil {
		return a.cast(ctx, unstored, posting)
	}
	made, err := a.device.Post(ctx, posting)
	if err != nil {
		return nil, err
	}
	sent := make([]Outgoing, len(made))
	for i, deliveries := range made {
		sent[i] = Outgoing{posting.Messages[i].ID, showDeliveries(deliveries...)}
	}
	return sent, nil
}
