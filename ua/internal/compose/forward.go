package compose

import (
	"cmp"
	"context"
	"io"
	"slices"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/letter"
)

// Forward is the job of passing a message on: itself where that can be, and else
// attached to a new one.
func (c Composer) Forward(id tism.ID, draft Draft) Job {
	return c.job(draft.recipients(), func(ctx context.Context, internet bool) ([]replica.Sealed, error) {
		m, err := reading.Sealed(c.Device, id)
		if err != nil {
			return nil, err
		}
		// What a mail client has saved may name blind recipients.
		filed := m.Summary.Origin == tism.Filed
		if !internet && !filed && draft.Text == nil && draft.Subject == "" && len(draft.Attachments) == 0 {
			return one(m, nil)
		}
		original, err := c.header(ctx, id, true)
		if err != nil {
			return nil, err
		}
		attached := letter.Attachment{Name: "forwarded.eml", MediaType: string(tism.Mail), Open: func() (io.ReadCloser, error) {
			mail, err := reading.Letter(ctx, c.Device, id)
			if err == nil && filed {
				mail, err = present.WithoutBcc(mail)
			}
			return io.NopCloser(mail), err
		}}
		draft.Attachments = append(slices.Clone(draft.Attachments), attached)
		header := letter.Forward(original)
		header.Subject = cmp.Or(draft.Subject, header.Subject)
		return one(c.sealDraft(ctx, draft, header))
	})
}
