package watch

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"example.org/ums/ua/internal/ctxio"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/index"
	"example.org/ums/ua/internal/search"
	"example.org/ums/ua/letter"
)

// maxText bounds the attribute text, in bytes. Words are looked for in all of a message.
const maxText = 1 << 20

var (
	errLarge  = errors.New("the body is left for later")
	errEnough = errors.New("read enough")
)

// body is what watches need to know of a message, beyond its head.
type body struct {
	words      index.Found
	text       string
	references []string
}

// read reads no more of a post than its chances need.
func (r received) read(ctx context.Context, d *device.Device, pace Pace) (b body, _ error) {
	var words []string
	var text, references bool
	for _, c := range r.chances {
		if placed := c.follows(r.lineage.names); placed || r.lineage.broken {
			words, text, references = append(words, c.Words...), text || c.testsText(), references || !placed
		}
	}
	if len(words) == 0 && !text && !references {
		return b, nil
	}
	if isLarge(r.message) && pace == Quick {
		return b, errLarge
	}
	mail, err := search.Mail(ctx, d, r.Message)
	open := func() io.Reader { return ctxio.Reader(ctx, io.NewSectionReader(mail, 0, mail.Size())) }
	if err == nil && len(words) > 0 {
		b.words, err = index.InMail(words, open())
	}
	if err == nil && (text || references) {
		err = b.take(open(), text)
	}
	return b, err
}

// take reads a header, and if need be the text that is shown.
func (b *body) take(mail io.Reader, withText bool) error {
	var text strings.Builder
	err := letter.Read(mail, letter.Visitor{
		Header: func(h letter.Header) error {
			if b.references = slices.Clone(h.References); !withText {
				return errEnough
			}
			return nil
		},
		Text: func(part io.Reader) error {
			_, err := io.Copy(&text, io.LimitReader(part, int64(maxText-text.Len())))
			if text.WriteByte('\n'); err == nil && text.Len() >= maxText {
				return errEnough
			}
			return err
		},
	})
	if b.text = strings.TrimSpace(text.String()); errors.Is(err, errEnough) {
		return nil
	}
	return err
}
