package transcode

import (
	"bytes"
	"encoding/hex"
	"io"
)

// FromQuotedPrintable undoes RFC 2045 section 6.7. Unlike the standard library's
// reader it takes lines of any length and any byte.
func FromQuotedPrintable(r io.Reader) io.Reader { return Filter(r, decodeQuotedPrintable) }

func decodeQuotedPrintable(dst, src []byte, atEnd bool) ([]byte, int) {
	if !atEnd {
		last := bytes.LastIndexByte(src, '\n')
		if last < 0 {
			src = src[:safeCut(src)]
			return AppendUnescaped(dst, src, '='), len(src)
		}
		src = src[:last+1]
	}
	for line := range bytes.Lines(src) {
		text := TrimLineEnd(line)
		end := line[len(text):]
		text = bytes.TrimRight(text, " \t")                // rule 3
		text, isSoft := bytes.CutSuffix(text, []byte("=")) // rule 5
		dst = AppendUnescaped(dst, text, '=')
		if !isSoft {
			dst = append(dst, end...)
		}
	}
	return dst, len(src)
}

// safeCut says where an unfinished line can be cut without splitting an escape.
func safeCut(line []byte) int {
	tail := max(len(line)-2, 0)
	if i := bytes.IndexByte(line[tail:], '='); i >= 0 {
		return tail + i
	}
	return len(line)
}

// AppendUnescaped appends text with each escape character and two hexadecimal
// digits replaced by their byte. Any other escape character stands for itself.
func AppendUnescaped(dst, text []byte, escape byte) []byte {
	for {
		i := bytes.IndexByte(text, escape)
		if i < 0 || i+3 > len(text) {
			return append(dst, text...)
		}
		dst = append(dst, text[:i+1]...)
		text = text[i+1:]
		if _, err := hex.Decode(dst[len(dst)-1:], text[:2]); err == nil {
			text = text[2:]
		}
	}
}
