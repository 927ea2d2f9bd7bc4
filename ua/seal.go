package ua

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/letter"
)

// sealed is a TISM with what its author knows of it.
type sealed struct {
	id      tism.ID
	tism    *tism.TISM
	key     tism.Key
	summary tism.Summary
	// passedOn is set unless this device has just sealed it.
	passedOn bool
}

// sealSmall seals a draft whose body travels with its entry.
func (a *Agent) sealSmall(draft tism.Draft, key tism.Key) (sealed, error) {
	t, err := tism.Seal(draft, a.speaker, key, io.Discard)
	if err != nil {
		return sealed{}, err
	}
	if t.Large() {
		return sealed{}, errors.New("a body is too large for its purpose")
	}
	return sealed{id: t.ID(), tism: t, key: key, summary: draft.Summary}, nil
}

// seal seals a body of any size. A large one goes into the profile, and is on
// disk when seal returns.
func (a *Agent) seal(ctx context.Context, summary tism.Summary, body io.Reader) (sealed, error) {
	spool, meter, key := a.bodies.Spool(), a.newMeter(Sealing, 0, 0), tism.NewKey()
	defer spool.Discard()
	defer meter.end()
	draft := tism.Draft{Summary: summary, Created: a.now(), Body: untilDone{ctx, body}}
	t, err := tism.Seal(draft, a.speaker, key, io.MultiWriter(spool, meter))
	if err != nil {
		return sealed{}, err
	}
	id := t.ID()
	return sealed{id: id, tism: t, key: key, summary: summary}, spool.Keep(id)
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
func (a *Agent) sealMail(ctx context.Context, mail io.Reader) (sealed, error) {
	var start bytes.Buffer
	found, err := letter.Summarise(io.TeeReader(mail, &start))
	if err != nil {
		return sealed{}, err
	}
	summary := tism.Summary{Type: tism.Mail, Subject: found.Subject, MessageID: found.MessageID, Parent: found.InReplyTo, Preview: found.Preview}
	if !found.Date.IsZero() {
		summary.Date = tism.At(found.Date)
	}
	return a.seal(ctx, summary, io.MultiReader(&start, mail))
}

// sealLetter writes a letter straight into its sealing.
func (a *Agent) sealLetter(ctx context.Context, draft letter.Draft) (sealed, error) {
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

// post makes the entry by which the user adds a message to a target.
func (a *Agent) post(to *target.Access, message sealed, box target.Box) (target.Item, error) {
	box.Key = message.key
	if message.passedOn {
		box.Poster = &a.speaker.Certificate
	}
	posting := target.Posting{TISM: message.tism, Box: box, Home: a.domain(), Time: max(a.now(), message.tism.Created)}
	return to.Append(posting, a.speaker)
}
