package mbox

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// requoter adds or drops a ">" before each line that is "From " after any number
// of them. It works at the end of that run, so the run may have any length.
type requoter struct {
	in     *bufio.Reader
	adding bool
	// leading is set while the line has had nothing but ">".
	leading bool
	out     []byte
	err     error
}

func quote(mail io.Reader) io.Reader {
	return &requoter{in: bufio.NewReader(mail), adding: true, leading: true}
}

// unquote undoes mboxrd. It also undoes mboxo, as far as anything can.
func unquote(stored io.Reader) io.Reader {
	return &requoter{in: bufio.NewReader(stored), leading: true}
}

func (r *requoter) Read(p []byte) (n int, _ error) {
	for n < len(p) {
		if len(r.out) == 0 {
			if r.err != nil {
				return n, r.err
			}
			r.advance()
		}
		copied := copy(p[n:], r.out)
		n, r.out = n+copied, r.out[copied:]
	}
	return n, nil
}

var mark = []byte(">")

func (r *requoter) advance() {
	if r.leading {
		ahead, err := r.in.Peek(len(mark) + len(from))
		if err != nil && !errors.Is(err, io.EOF) {
			r.err = err
			return
		}
		switch {
		case r.adding && bytes.HasPrefix(ahead, []byte(from)):
			r.out, r.leading = mark, false
			return
		case !r.adding && string(ahead) == ">"+from:
			_, _ = r.in.Discard(len(mark))
		case bytes.HasPrefix(ahead, mark):
			r.out = mark
			_, _ = r.in.Discard(len(mark))
			return
		}
	}
	r.out, r.err = r.in.ReadSlice('\n')
	if r.leading = r.err == nil; errors.Is(r.err, bufio.ErrBufferFull) {
		r.err = nil
	}
}
