package ua

import (
	"bytes"
	"context"
	"io"
	"strings"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/letter"
)

// seal seals a body of any size. A large one goes into the profile, and is on
// disk when seal returns.
func (a *Agent) seal(ctx context.Context, summary tism.Summary, body io.Reader) (replica.Sealed, error) {
	spool, meter, key := a.bodies.Spool(), a.newMeter(Sealing, 0, 0), tism.NewKey()
	defer spool.Discard()
	defer meter.end()
	draft := tism.Draft{Summary: summary, Created: a.self.Now(), Body: untilDone{ctx, body}}
	t, err := tism.Seal(draft, a.self.Speaker, key, io.MultiWriter(spool, meter))
	if err != nil {
		return replica.Sealed{}, err
	}
	id := t.ID()
	return replica.Sealed{ID: id, TISM: t, Key: key, Summary: summary}, spool.Keep(id)
}

// untilDone is a reader that stops when its context ends.
type untilDone struct {
	ctx    context.Context
	reader io.Reader
}

func (u untilDone) Read(p []byte) (int, error) {
	if err := u.ctx.Err(); err != nil {
		return 0, err
	}
	return u.reader.Read(p)
}

// sealMail seals an RFC 5322 message unchanged, with a head drawn from its start.
func (a *Agent) sealMail(ctx context.Context, mail io.Reader) (replica.Sealed, error) {
	var start bytes.Buffer
	found, err := letter.Summarise(io.TeeReader(mail, &start))
	if err != nil {
		return replica.Sealed{}, err
	}
	summary := tism.Summary{Type: tism.Mail, Subject: found.Subject, MessageID: found.MessageID, Parent: found.InReplyTo, Preview: found.Preview}
	if !found.Date.IsZero() {
		summary.Date = tism.At(found.Date)
	}
	return a.seal(ctx, summary, io.MultiReader(&start, mail))
}

// sealLetter writes a letter straight into its sealing.
func (a *Agent) sealLetter(ctx context.Context, draft letter.Draft) (replica.Sealed, error) {
	r, w := io.Pipe()
	defer r.Close()
	go func() {
		_, err := draft.WriteTo(w)
		w.CloseWithError(err)
	}()
	return a.sealMail(ctx, r)
}

func textSummary(subject, text string) tism.Summary {
	const previewLength = 200
	text = strings.TrimSpace(text)
	preview := []rune(text[:min(len(text), 4*previewLength)])
	return tism.Summary{Type: tism.Text, Subject: subject, Preview: string(preview[:min(len(preview), previewLength)])}
}
