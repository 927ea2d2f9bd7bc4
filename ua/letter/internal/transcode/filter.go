package transcode

import (
	"io"
	"slices"
)

// A filter starts with a small buffer, which most parts of most messages fit, and doubles it.
const (
	smallBuffer = 4 << 10
	largeBuffer = 64 << 10
)

// A Step appends to dst the conversion of as much of src as it can, and says
// how much that was. It uses all of src when atEnd is set, and at least one
// byte of a src as long as smallBuffer.
type Step func(dst, src []byte, atEnd bool) (out []byte, used int)

type filter struct {
	source io.Reader
	step   Step
	in     []byte // read and not yet converted
	out    []byte // converted
	served int    // how much of out has been read
	err    error
}

// Filter converts a stream a buffer at a time. It ends as its source does, with
// the same error, and stays ended.
func Filter(source io.Reader, step Step) io.Reader {
	return &filter{source: source, step: step, in: make([]byte, 0, smallBuffer)}
}

func (f *filter) Read(p []byte) (int, error) {
	for f.served == len(f.out) {
		if f.err != nil {
			return 0, f.err
		}
		f.convert()
	}
	n := copy(p, f.out[f.served:])
	f.served += n
	return n, nil
}

func (f *filter) convert() {
	if len(f.out) > 0 && cap(f.in) < largeBuffer {
		f.in = append(make([]byte, 0, 2*cap(f.in)), f.in...)
	}
	for len(f.in) < cap(f.in) && f.err == nil {
		var n int
		n, f.err = f.source.Read(f.in[len(f.in):cap(f.in)])
		f.in = f.in[:len(f.in)+n]
	}
	var used int
	f.out, used = f.step(slices.Grow(f.out[:0], len(f.in)), f.in, f.err != nil)
	f.in, f.served = append(f.in[:0], f.in[used:]...), 0
}
