package index

import (
	"context"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/letter"
)

// Outline returns the outline of a message, which it makes if none is kept.
func (x Index) Outline(ctx context.Context, id tism.ID) (*letter.Part, error) {
	var r record
	if err := x.peek(func(tx *kv.Tx) { r, _ = records.Get(tx, id[:]) }); err != nil {
		return nil, err
	}
	if outline := new(letter.Part); codec.DecodeLoose(r.Outline, outline) == nil {
		return outline, nil
	}
	mail, err := x.Mail(ctx, id)
	if err != nil {
		return nil, err
	}
	return letter.Outline(heeding{ctx, mail})
}
