package index

import (
	"context"
	"io"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/ctxio"
	"example.org/ums/ua/letter"
)

// Outline returns the outline of a message, which it makes if none is kept.
func (x Index) Outline(ctx context.Context, id tism.ID) (*letter.Part, error) {
	return x.outline(ctx, id, func(mail *io.SectionReader) (int64, error) { return mail.Size(), nil })
}

// Heading returns an outline of which only the envelope counts. It reads no more
// than the header.
func (x Index) Heading(ctx context.Context, id tism.ID) (*letter.Part, error) {
	return x.outline(ctx, id, func(mail *io.SectionReader) (int64, error) { return letter.HeaderSize(mail) })
}

// KeptOutline returns the outline of a message, or nil if none is kept.
func (x Index) KeptOutline(id tism.ID) (*letter.Part, error) {
	var card Card
	err := x.peek(func(tx *kv.Tx) { card, _ = CardOf(tx, id) })
	return card.Outline(), err
}

func (x Index) outline(ctx context.Context, id tism.ID, needed func(*io.SectionReader) (int64, error)) (*letter.Part, error) {
	outline, err := x.KeptOutline(id)
	if outline != nil || err != nil {
		return outline, err
	}
	for mail, failure := range x.Mail(ctx, []tism.ID{id}) {
		if failure != nil {
			return nil, failure
		}
		var size int64
		if size, err = needed(mail); err == nil {
			outline, err = letter.Outline(ctxio.Reader(ctx, io.NewSectionReader(mail, 0, size)))
		}
	}
	return outline, err
}
