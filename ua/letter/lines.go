package letter

import "bytes"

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
