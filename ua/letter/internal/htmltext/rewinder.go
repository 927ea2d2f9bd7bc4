package htmltext

import (
	"bytes"
	"io"
	"slices"
)

// rewinder takes back what a tokenizer has read ahead.
type rewinder struct {
	source io.Reader
	ahead  []byte
}

func (r *rewinder) Read(p []byte) (int, error) {
	if len(r.ahead) == 0 {
		return r.source.Read(p)
	}
	n := copy(p, r.ahead)
	r.ahead = r.ahead[n:]
	return n, nil
}

func (r *rewinder) unread(text []byte) { r.ahead = slices.Concat(text, r.ahead) }

func (r *rewinder) skipPast(c byte) {
	for buffer := make([]byte, 4<<10); ; {
		n, err := r.Read(buffer)
		if _, rest, found := bytes.Cut(buffer[:n], []byte{c}); found || err != nil {
			r.unread(rest)
			return
		}
	}
}
