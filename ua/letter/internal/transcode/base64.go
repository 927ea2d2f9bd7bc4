package transcode

import (
	"bytes"
	"encoding/base64"
	"io"
	"slices"
)

// base64LineBytes fill a line of 76 characters (RFC 2045 section 6.8).
const base64LineBytes = 57

// ToBase64 gives r as lines of base64, each with its CRLF.
func ToBase64(r io.Reader) io.Reader { return Filter(r, encodeBase64) }

func encodeBase64(dst, src []byte, atEnd bool) ([]byte, int) {
	if !atEnd {
		src = src[:len(src)-len(src)%base64LineBytes]
	}
	for line := range slices.Chunk(src, base64LineBytes) {
		dst = append(base64.StdEncoding.AppendEncode(dst, line), '\r', '\n')
	}
	return dst, len(src)
}

// FromBase64 skips whatever is outside the alphabet (RFC 2045 section 6.8),
// needs no final padding, and carries on after padding in mid-stream.
func FromBase64(r io.Reader) io.Reader { return Filter(r, new(base64Decoder).step) }

// AppendFromBase64 appends what [FromBase64] makes of a short text.
func AppendFromBase64(dst, text []byte) []byte {
	dst, _ = new(base64Decoder).step(dst, text, true)
	return dst
}

type base64Decoder struct {
	symbols []byte // seen and not yet decoded
}

func (d *base64Decoder) step(dst, src []byte, atEnd bool) ([]byte, int) {
	if last := bytes.LastIndexByte(src, '\n'); last >= 0 && !atEnd {
		src = src[:last+1] // whole lines keep to the fast path
	}
	for line := range bytes.Lines(src) {
		dst = d.appendLine(dst, TrimLineEnd(line))
	}
	if atEnd {
		dst = d.appendSymbols(dst, len(d.symbols))
	}
	return dst, len(src)
}

func (d *base64Decoder) appendLine(dst, line []byte) []byte {
	if len(d.symbols) == 0 && len(line)%4 == 0 {
		out, err := base64.RawStdEncoding.AppendDecode(dst, line)
		if err == nil && len(out)-len(dst) == len(line)/4*3 {
			return out
		}
	}
	for _, c := range line {
		switch {
		case IsAlphanumeric(c), c == '+', c == '/':
			d.symbols = append(d.symbols, c)
		case c == '=':
			dst = d.appendSymbols(dst, len(d.symbols))
		}
	}
	return d.appendSymbols(dst, len(d.symbols)/4*4)
}

// appendSymbols decodes the first n symbols.
func (d *base64Decoder) appendSymbols(dst []byte, n int) []byte {
	// The only possible error is one symbol left over, which holds no byte.
	dst, _ = base64.RawStdEncoding.AppendDecode(dst, d.symbols[:n])
	d.symbols = append(d.symbols[:0], d.symbols[n:]...)
	return dst
}

// IsAlphanumeric reports whether c is a letter or digit of ASCII.
func IsAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
