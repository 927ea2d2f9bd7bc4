package transcode

import (
	"bytes"
	"io"
)

// Unflow joins the lines of each paragraph in format=flowed text with LF line ends
// (RFC 3676). With deleteSpace, the space that marks a line as flowed is no part of it.
func Unflow(r io.Reader, deleteSpace bool) io.Reader {
	return Filter(r, (&unflower{deleteSpace: deleteSpace}).step)
}

type unflower struct {
	deleteSpace bool
	flowing     bool // the last line goes on in the next
	depth       int  // how deeply it was quoted
	within      bool // a line too long to wait for has been begun
}

func (u *unflower) step(dst, src []byte, atEnd bool) ([]byte, int) {
	used := 0
	for line := range bytes.Lines(src) {
		text, ended := bytes.CutSuffix(line, []byte("\n"))
		if !ended && !atEnd && len(line) < maxEvenLine {
			break
		}
		used += len(line)
		if !u.within {
			dst, text = u.begin(dst, text)
		}
		u.within, u.flowing = !ended, ended && bytes.HasSuffix(text, []byte(" ")) && string(text) != signatureLine
		if u.flowing && u.deleteSpace {
			text = text[:len(text)-1]
		}
		if dst = append(dst, text...); ended && !u.flowing {
			dst = append(dst, '\n')
		}
	}
	return dst, used
}

// signatureLine is neither flowed nor part of a paragraph (RFC 3676 section 4.3).
const signatureLine = "-- "

// begin writes what stands before a line's text, and returns that.
func (u *unflower) begin(dst, line []byte) (_, text []byte) {
	text = bytes.TrimLeft(line, ">")
	depth := len(line) - len(text)
	text = bytes.TrimPrefix(text, []byte(" "))
	if u.flowing && depth == u.depth && string(text) != signatureLine {
		return dst, text
	} else if u.flowing {
		dst = append(dst, '\n')
	}
	if u.depth = depth; depth > 0 {
		dst = append(append(dst, line[:depth]...), ' ')
	}
	return dst, text
}
