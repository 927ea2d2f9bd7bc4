package ua

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/letter"
)

// Body returns the exact bytes of a message's body. A large one is fetched into
// the profile first, if it is not there; after an interruption that goes on
// where it stopped. The reader fails rather than give a byte that the author
// did not sign.
func (a *Agent) Body(ctx context.Context, id tism.ID) (io.Reader, error) {
	sealed, err := a.sealedMessage(id)
	if err != nil {
		return nil, err
	}
	opened, err := sealed.TISM.Open(sealed.Key)
	if err != nil {
		return nil, err
	}
	if err := a.download(ctx, id, sealed.TISM); err != nil {
		return nil, err
	}
	return opened.Body(func(index int) ([]byte, error) {
		data, err := a.bodies.Chunk(id, sealed.TISM.Envelope, index)
		if errors.Is(err, tism.ErrChunk) {
			err = errors.Join(fmt.Errorf("this device's copy was damaged; try again, to fetch another: %w", err), a.bodies.Remove(id))
		}
		return data, errors.Join(err, ctx.Err())
	}), nil
}

// sealedMessage returns a message's TISM and key.
func (a *Agent) sealedMessage(id tism.ID) (replica.Sealed, error) {
	return viewFull(a, func(s session) (replica.Sealed, error) {
		m, err := s.Message(id)
		if err != nil {
			return replica.Sealed{}, err
		}
		t, ok := s.TISM(id)
		if !ok {
			return replica.Sealed{}, fmt.Errorf("%.10s cannot be read: %s", id, m.Head.Preview)
		}
		return replica.Sealed{ID: id, TISM: t, Key: m.Key, Summary: m.Head.Summary, PassedOn: true}, nil
	})
}

// Read shows a message to a visitor: its header, text and attachments. A body
// that is not mail is shown as text.
func (a *Agent) Read(ctx context.Context, id tism.ID, visitor letter.Visitor) error {
	body, err := a.mail(ctx, id)
	if err != nil {
		return err
	}
	return letter.Read(body, visitor)
}

// mail returns a message as RFC 5322, giving plain text a header.
func (a *Agent) mail(ctx context.Context, id tism.ID) (io.Reader, error) {
	m, err := a.Message(id)
	if err != nil {
		return nil, err
	}
	body, err := a.Body(ctx, id)
	if err != nil || m.Type == tism.Mail {
		return body, err
	}
	header := letter.Header{From: []letter.Mailbox{{Address: string(m.From)}}, Subject: m.Subject, Date: m.Date}
	if m.Size <= tism.MaxSmall {
		var written strings.Builder
		_, err := letter.Draft{Header: header, Text: body}.WriteTo(&written)
		return strings.NewReader(written.String()), err
	}
	return io.MultiReader(strings.NewReader("Content-Type: text/plain; charset=utf-8\r\n\r\n"), body), nil
}
