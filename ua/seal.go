package ua

import (
	"context"
	"io"
	"strings"

	"example.org/ums/tism"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/letter"
)

// WithStrategy returns a view of the agent whose new messages have a strategy of
// their own. That can ask for more copies of a body than its target's gives, and
// never for fewer. Closing either closes both.
func (a *Agent) WithStrategy(routine tism.Routine) *Agent {
	view := *a
	view.strategy = routine
	return &view
}

// sealMail seals an RFC 5322 message unchanged, with a head drawn from its start.
func (a *Agent) sealMail(ctx context.Context, mail io.Reader, origin tism.Origin) (replica.Sealed, error) {
	summary, whole, err := intake.Summarise(mail, origin)
	if err != nil {
		return replica.Sealed{}, err
	}
	return a.device.SealWith(ctx, a.strategy, summary, whole)
}

// sealLetter writes a letter straight into its sealing.
func (a *Agent) sealLetter(ctx context.Context, draft letter.Draft) (replica.Sealed, error) {
	r, w := io.Pipe()
	defer r.Close()
	go func() {
		_, err := draft.WriteTo(w)
		w.CloseWithError(err)
	}()
	return a.sealMail(ctx, r, "")
}

func textSummary(subject, text string) tism.Summary {
	const previewLength = 200
	text = strings.TrimSpace(text)
	preview := []rune(text[:min(len(text), 4*previewLength)])
	return tism.Summary{Type: tism.Text, Subject: subject, Preview: string(preview[:min(len(preview), previewLength)])}
}
