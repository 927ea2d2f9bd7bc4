package ua

import (
	"context"
	"errors"
	"fmt"
	"io"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/letter"
)

// Body returns the exact bytes of a message's body. A large one is fetched into
// the profile first, if it is not there; after an interruption that goes on
// where it stopped. The reader fails rather than give a byte that the author
// did not sign.
func (a *Agent) Body(ctx context.Context, id tism.ID) (io.Reader, error) {
	return reading.Body(ctx, a.device, id)
}

// Read shows a message to a visitor: its header, text and attachments. A body
// that is not mail is shown as text.
func (a *Agent) Read(ctx context.Context, id tism.ID, visitor letter.Visitor) error {
	return reading.Read(ctx, a.device, id, visitor)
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
