package index

import (
	"context"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/ctxio"
	"example.org/ums/ua/letter"
)

// Outline returns the outline of a message, which it makes if none is kept.
func (x Index) Outline(ctx context.Context, id tism.ID) (*letter.Part, error) {
	var r record
	err := x.peek(func(tx *kv.Tx) { r, _ = records.Get(tx, id[:]) })
	if err != nil {
		return nil, err
	}
	outline := new(letter.Part)
	if codec.DecodeLoose(r.Outline, outline) == nil {
		return outline, nil
	}
	for mail, failure := range x.Mail(ctx, []tism.ID{id}) {
		if failure != nil {
			return nil, failure
		}
		outline, err = letter.Outline(ctxio.Reader(ctx, mail))
	}
	return outline, err
}
