package ua

import (
	"context"
	"io"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/internal/search"
	"example.org/ums/ua/letter"
)

// Mail returns a message as a mail client gets it: header fields that say how it
// came and who signed it, and then its exact bytes. Plain text is given a header.
// On one device the bytes never change. A large body is read a chunk at a time,
// for as long as ctx lasts.
func (a *Agent) Mail(ctx context.Context, id tism.ID) (*io.SectionReader, error) {
	return reading.Mail(ctx, a.device, id)
}

// MailSize returns the size of [Agent.Mail]. It opens only mail that was signed by
// its author, and only as far as the header.
func (a *Agent) MailSize(ctx context.Context, c Copy) (int64, error) {
	if c.exact {
		return c.size, nil
	}
	mail, err := a.Mail(ctx, c.Message)
	if err != nil {
		return 0, err
	}
	return mail.Size(), nil
}

// Outline returns the parts of [Agent.Mail]. It opens the message only if that has
// not been indexed yet.
func (a *Agent) Outline(ctx context.Context, id tism.ID) (*letter.Part, error) {
	return search.Index(a.device, search.Reading).Outline(ctx, id)
}

// Heading is [Agent.Outline] for one who needs only the envelope. It fetches no more
// of a large message than has its header.
func (a *Agent) Heading(ctx context.Context, id tism.ID) (*letter.Part, error) {
	return search.Index(a.device, search.Reading).Heading(ctx, id)
}
