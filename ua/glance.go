package ua

import (
	"context"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/internal/search"
	"example.org/ums/ua/letter"
)

// Glance is what a device knows of a message's parts without reading a large body.
type Glance struct {
	// Outline is that of [Agent.Mail], or nil if nothing tells it yet.
	Outline *letter.Part
	// Sure says that it was made from the body. Otherwise it is the sender's word, and
	// is fit only for a list of the files.
	Sure bool
}

// Glance is [Agent.Outline] for a screen that must not wait. It fetches nothing.
func (a *Agent) Glance(ctx context.Context, id tism.ID) (Glance, error) {
	stored, err := reading.Find(a.device, id)
	if err != nil {
		return Glance{}, err
	}
	m, body := stored.Presented(nil), stored.BodyAt(ctx, a.device)
	if m.Size <= tism.MaxSmall {
		outline, err := a.Outline(ctx, id)
		return Glance{outline, true}, err
	}
	if outline, err := search.Index(a.device, search.Reading).KeptOutline(id); outline != nil || err != nil {
		return Glance{outline, true}, err
	}
	sketched, err := reading.Sketched(m, body)
	return Glance{Outline: sketched}, err
}

// BorneOut is [Agent.Outline], and refuses a message whose sender has told
// [Agent.Glance] something else.
func (a *Agent) BorneOut(ctx context.Context, id tism.ID) (*letter.Part, error) {
	stored, err := reading.Find(a.device, id)
	if err != nil {
		return nil, err
	}
	return stored.Parts(ctx, a.device, nil, a.Outline)
}
