// Package compose turns what a user wants to send into sealed messages for known
// recipients. A [Composer] makes a [Job] of a draft, an answer or a submission;
// [Composer.Address] finds its recipients, and only then [Composer.Seal], which may
// take long, reads its text. Nothing is sent until the device posts the result.
package compose

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/about"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/letter"
)

// Composer makes jobs for one device.
type Composer struct {
	Device *device.Device
	// Strategy is that of the messages that it seals.
	Strategy tism.Routine
	// FindTarget looks up a recipient that is neither an address nor an invite.
	FindTarget func(s device.Tx, name string) (replica.Held, error)
	// CaughtUp says that the device has synced since the user handed over these messages, or
	// others that they follow without a pause.
	CaughtUp bool
}

// Draft is a message to be sent.
type Draft struct {
	// Each recipient is an address, the name of a target, or an invite. The
	// message shows the addresses in To and Cc, and no other recipient.
	To, Cc, Bcc []string
	Subject     string
	Text        io.Reader
	Attachments []letter.Attachment
}

func (d Draft) recipients() []string { return slices.Concat(d.To, d.Cc, d.Bcc) }

// Job is one or more messages for the same recipients, not yet sealed.
type Job struct {
	to []string
	// envelope says that each of those is one address, as SMTP has it.
	envelope   bool
	returnPath string
	// insist, if set, has its content once the job is sealed.
	insist *device.Insistence
	seal   sealer
}

// To returns its recipients, as they were given.
func (j Job) To() []string { return j.to }

// sealer is told whether any recipient gets internet mail.
type sealer func(ctx context.Context, internet bool) ([]replica.Sealed, error)

func one(message replica.Sealed, err error) ([]replica.Sealed, error) {
	return []replica.Sealed{message}, err
}

func (c Composer) job(to []string, seal sealer) Job {
	return Job{to: to, returnPath: string(c.Device.Self.Address()), seal: seal}
}

// Letter is the job of sending a draft.
func (c Composer) Letter(draft Draft) Job {
	return c.letter(draft, letter.Header{Subject: draft.Subject})
}

func (c Composer) letter(draft Draft, header letter.Header) Job {
	return c.job(draft.recipients(), func(ctx context.Context, _ bool) ([]replica.Sealed, error) {
		return one(c.sealDraft(ctx, draft, header))
	})
}

// Raw is the job of sending an RFC 5322 message byte for byte.
func (c Composer) Raw(to []string, message io.Reader) Job {
	return c.job(to, func(ctx context.Context, _ bool) ([]replica.Sealed, error) {
		return one(c.SealMail(ctx, message, ""))
	})
}

// Texts is the job of sending each of some plain texts as a message.
func (c Composer) Texts(to []string, subject string, texts []string) Job {
	return c.job(to, func(ctx context.Context, internet bool) (all []replica.Sealed, err error) {
		all = make([]replica.Sealed, len(texts))
		for i := 0; i < len(texts) && err == nil; i++ {
			if text := strings.NewReader(texts[i]); internet {
				all[i], err = c.sealDraft(ctx, Draft{To: to, Text: text}, letter.Header{Subject: subject})
			} else {
				all[i], err = c.Device.SealWith(ctx, c.Strategy, textSummary(subject, texts[i]), text)
			}
		}
		return all, err
	})
}

// Seal returns a job's messages, unless one does not suit a recipient in the
// posting that Address has made of it.
func (c Composer) Seal(ctx context.Context, job Job, posting device.Posting) ([]replica.Sealed, error) {
	var limit int64
	for _, found := range posting.Found {
		limit = max(limit, found.MaxSize)
	}
	messages, err := job.seal(ctx, limit > 0)
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	media, unfit := c.decide(ctx, posting, messages[0])
	for _, m := range messages {
		if err = cmp.Or(unfit, c.Device.CheckMedia(ctx, m, media)); limit > 0 && m.TISM.Size > limit {
			err = wire.TooLarge.Errorf("internet mail may be %s at most, and this is %s", humanize.IBytes(uint64(limit)), humanize.IBytes(uint64(m.TISM.Size)))
		}
		if err == nil && slices.ContainsFunc(posting.To, outbox.Recipient.Anonymous) {
			_, err = about.TextOf(ctx, c.Device, m.TISM, m.Key)
		}
		if err != nil {
			if !m.PassedOn {
				c.Device.Warn(c.Device.Bodies.Remove(m.ID))
			}
			return nil, err
		}
	}
	return messages, nil
}

// decide makes the choices that a posting's aliases leave to the message, and returns the
// media types that its recipients then ask for.
func (c Composer) decide(ctx context.Context, p device.Posting, m replica.Sealed) (map[outbox.Recipient]string, error) {
	for r, found := range p.Found {
		if p.Found[r] = c.Device.Decide(ctx, r, found, m.TISM, m.Key); found.Alias != nil && outbox.Hopeless(p.Found[r].Err) {
			return nil, p.Found[r].Err
		}
	}
	return c.Device.MediaWanted(p.Found.Behind(p.To))
}
