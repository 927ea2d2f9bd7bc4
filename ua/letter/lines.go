package letter

import (
	"bytes"
	"io"
)

// toLF is the step that turns CRLF, and CR alone, into LF.
func toLF(dst, src []byte, atEnd bool) ([]byte, int) {
	if !atEnd {
		src = bytes.TrimSuffix(src, []byte("\r")) // its LF may be next
	}
	for rest := src; ; {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 {
			return append(dst, rest...), len(src)
		}
		dst, rest = append(dst, rest[:i]...), rest[i+1:]
		if len(rest) == 0 || rest[0] != '\n' {
			dst = append(dst, '\n')
		}
	}
}

// toCRLF is the step that turns LF into CRLF.
func toCRLF(dst, src []byte, _ bool) ([]byte, int) {
	for line := range bytes.Lines(src) {
		dst = append(dst, line...)
		if last := len(dst) - 1; dst[last] == '\n' {
			dst = append(dst[:last], '\r', '\n')
		}
	}
	return dst, len(src)
}

// trimLineEnd drops a final LF or CRLF.
func trimLineEnd(line []byte) []byte {
	n := len(line)
	if n > 0 && line[n-1] == '\n' {
		n--
		if n > 0 && line[n-1] == '\r' {
			n--
		}
	}
	return line[:n]
}

// CRLF gives r with a CR before each LF that lacks one. Nothing else changes.
func CRLF(r io.Reader) io.Reader { return newFilter(r, completeLineEnds) }

func completeLineEnds(dst, src []byte, atEnd bool) ([]byte, int) {
	if !atEnd {
		src = bytes.TrimSuffix(src, []byte("\r")) // its LF may be next
	}
	for line := range bytes.Lines(src) {
		text := trimLineEnd(line)
		if dst = append(dst, text...); len(text) < len(line) {
			dst = append(dst, '\r', '\n')
		}
	}
	return dst, len(src)
}

// StrictCRLF gives r with CR and LF only as a pair, and with a pair at its end
// unless it is empty (RFC 5321 section 2.3.8). Every relay then sees the same
// lines, so none can be smuggled past one, and none changes what was signed.
func StrictCRLF(r io.Reader) io.Reader {
	inLine := false
	return newFilter(newFilter(r, toLF), func(dst, src []byte, atEnd bool) ([]byte, int) {
		if len(src) > 0 {
			inLine = src[len(src)-1] != '\n'
		}
		if dst, _ = toCRLF(dst, src, atEnd); atEnd && inLine {
			dst = append(dst, '\r', '\n')
		}
		return dst, len(src)
	})
}
