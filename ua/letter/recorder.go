package letter

import (
	"bytes"
	"io"
)

// recorder remembers the first maxReplay bytes read through it, so that a
// stream can be read a second time without being held whole.
type recorder struct {
	source     io.Reader
	head       []byte
	overflowed bool
}

func (r *recorder) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	kept := min(n, maxReplay-len(r.head))
	r.head = append(r.head, p[:kept]...)
	r.overflowed = r.overflowed || kept < n
	return n, err
}

// replay returns the stream from its start: all of it, unless it overflowed.
func (r *recorder) replay() io.Reader {
	if r.overflowed {
		return bytes.NewReader(r.head)
	}
	return io.MultiReader(bytes.NewReader(r.head), r.source)
}
