package ua

import (
	"context"

	"example.org/ums/tism"
	"example.org/ums/ua/letter"
)

// Outline returns the parts of [Agent.Mail]. It opens the message only if that has
// not been indexed yet.
func (a *Agent) Outline(ctx context.Context, id tism.ID) (*letter.Part, error) {
	return a.index().Outline(ctx, id)
}
