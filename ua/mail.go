package ua

import (
	"context"
	"io"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/shelf"
)

// Mail returns a message as a mail client gets it: header fields that say how it
// came and who signed it, and then its exact bytes. Plain text is given a header.
// On one device the bytes never change. A large body is read a chunk at a time,
// for as long as ctx lasts.
func (a *Agent) Mail(ctx context.Context, id tism.ID) (*io.SectionReader, error) {
	var t *tism.TISM
	m, err := viewFull(a, func(s session) (shelf.Message, error) {
		t, _ = s.TISM(id)
		return s.Message(id)
	})
	if err != nil {
		return nil, err
	}
	return a.mailOf(ctx, m, t)
}

func (a *Agent) mailOf(ctx context.Context, m shelf.Message, t *tism.TISM) (*io.SectionReader, error) {
	return present.Mail(m, t, a.device.Chunks(ctx, m.ID, t))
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
