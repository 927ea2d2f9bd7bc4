package compose

import (
	"context"
	"crypto/rand"
	"io"
	"strings"

	"example.org/ums/tism"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/letter"
)

// SealMail seals an RFC 5322 message unchanged, with a head drawn from its start.
func (c Composer) SealMail(ctx context.Context, mail io.Reader, origin tism.Origin) (replica.Sealed, error) {
	summary, whole, err := intake.Summarise(mail, origin)
	if err != nil {
		return replica.Sealed{}, err
	}
	return c.Device.SealWith(ctx, c.Strategy, summary, whole)
}

// sealLetter writes a letter straight into its sealing.
func (c Composer) sealLetter(ctx context.Context, draft letter.Draft) (replica.Sealed, error) {
	r, w := io.Pipe()
	defer r.Close()
	go func() {
		_, err := draft.WriteTo(w)
		w.CloseWithError(err)
	}()
	return c.SealMail(ctx, r, "")
}

func textSummary(subject, text string) tism.Summary {
	const previewLength = 200
	text = strings.TrimSpace(text)
	preview := []rune(text[:min(len(text), 4*previewLength)])
	return tism.Summary{Type: tism.Text, Subject: subject, Preview: string(preview[:min(len(preview), previewLength)])}
}

func (c Composer) sealDraft(ctx context.Context, draft Draft, header letter.Header) (replica.Sealed, error) {
	header.From = []letter.Mailbox{{Address: string(c.Device.Self.Address())}}
	header.To, header.Cc = shownAddresses(draft.To), shownAddresses(draft.Cc)
	header.Date, header.MessageID = c.Device.Self.Now().Std().Local(), c.newMessageID()
	return c.sealLetter(ctx, letter.Draft{Header: header, Text: draft.Text, Attachments: draft.Attachments})
}

func (c Composer) newMessageID() string {
	return strings.ToLower(rand.Text()) + "@" + string(c.Device.Self.Domain())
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
