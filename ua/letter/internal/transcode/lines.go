package transcode

import (
	"bytes"
	"io"
)

// LF turns CRLF, and CR alone, into LF.
func LF(r io.Reader) io.Reader { return Filter(r, toLF) }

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

// TrimLineEnd drops a final LF or CRLF.
func TrimLineEnd(line []byte) []byte {
	n := len(line)
	if n > 0 && line[n-1] == '\n' {
		n--
		if n > 0 && line[n-1] == '\r' {
			n--
		}
	}
	return line[:n]
}

// CRLF puts a CR before each LF that lacks one.
func CRLF(r io.Reader) io.Reader { return Filter(r, toCRLF) }

func toCRLF(dst, src []byte, atEnd bool) ([]byte, int) {
	if !atEnd {
		src = bytes.TrimSuffix(src, []byte("\r")) // its LF may be next
	}
	for line := range bytes.Lines(src) {
		text := TrimLineEnd(line)
		if dst = append(dst, text...); len(text) < len(line) {
			dst = append(dst, '\r', '\n')
		}
	}
	return dst, len(src)
}
