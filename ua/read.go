package ua

import (
	"context"
	"errors"
	"fmt"
	"io"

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
	if err := a.device.Fetch(ctx, id, sealed.TISM); err != nil {
		return nil, err
	}
	return opened.Body(a.device.Chunks(ctx, id, sealed.TISM)), nil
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
	return a.Mail(ctx, id)
}

// FetchBodies fetches every large body that this device lacks, so that all its
// mail can be read offline, and given back to a server that has lost it. It warns
// of any that cannot be had, and returns how many it fetched.
func (a *Agent) FetchBodies(ctx context.Context) (fetched int, _ error) {
	folders, err := a.Folders()
	if err != nil {
		return 0, err
	}
	for _, folder := range folders {
		for m, err := range a.List(folder.Name, 0) {
			if err != nil {
				return fetched, err
			}
			if folder.Name == Refused || m.Size <= tism.MaxSmall || a.device.Bodies.Has(m.ID) {
				continue
			}
			switch _, err := a.Body(ctx, m.ID); {
			case err == nil:
				fetched++
			case errors.Is(err, ErrOffline), ctx.Err() != nil:
				return fetched, err
			default:
				a.device.Warn(fmt.Errorf("message %.10s: %w", m.ID, err))
			}
		}
	}
	return fetched, nil
}
