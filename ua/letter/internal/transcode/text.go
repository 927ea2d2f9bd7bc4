package transcode

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/emersion/go-message/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// replacement stands for bytes that are not UTF-8.
const replacement = string(utf8.RuneError)

// ValidUTF8 replaces the bytes of text that are not UTF-8.
func ValidUTF8(text string) string { return strings.ToValidUTF8(text, replacement) }

// WithoutBOM drops a leading byte order mark, and gives UTF-8 if the mark was
// that of UTF-16. Other bytes pass unchanged.
func WithoutBOM(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ReadAsUTF8 reports whether a charset needs no conversion. Text that claims to
// be ASCII, or claims nothing (RFC 2045 section 5.2), is often UTF-8.
func ReadAsUTF8(label string) bool {
	switch strings.ToLower(label) {
	case "", "us-ascii", "ascii", "utf-8", "utf8":
		return true
	}
	return false
}

// fromCharset converts r to UTF-8, which is yet to be checked. An unknown
// charset is left alone, so that its ASCII can be read.
func fromCharset(label string, r io.Reader) io.Reader {
	if ReadAsUTF8(label) {
		return r
	}
	if strings.EqualFold(label, "iso-8859-1") {
		label = "windows-1252" // the superset that is sent under this name
	}
	if converted, err := charset.Reader(label, r); err == nil {
		return converted
	}
	return r
}

// DecodeBytes converts a short text to valid UTF-8.
func DecodeBytes(label string, raw []byte) string {
	text, _ := io.ReadAll(fromCharset(label, bytes.NewReader(raw)))
	return ValidUTF8(string(text))
}

// DecodeText turns a body into valid UTF-8 with LF line ends.
func DecodeText(label string, body io.Reader) io.Reader {
	return Tidy(WithoutBOM(fromCharset(label, body)))
}

// Tidy repairs UTF-8 and makes every line end LF.
func Tidy(r io.Reader) io.Reader { return Filter(r, tidyText) }

func tidyText(dst, src []byte, atEnd bool) ([]byte, int) {
	if !atEnd {
		src = src[:len(src)-unfinishedRune(src)]
	}
	start := len(dst)
	dst, used := toLF(dst, src, atEnd)
	if !utf8.Valid(dst[start:]) {
		dst = append(dst[:start], bytes.ToValidUTF8(dst[start:], []byte(replacement))...)
	}
	return dst, used
}

// unfinishedRune counts the bytes at the end of text that only begin a character.
func unfinishedRune(text []byte) int {
	for n := 1; n < utf8.UTFMax && n <= len(text); n++ {
		if tail := text[len(text)-n:]; utf8.RuneStart(tail[0]) && !utf8.FullRune(tail) {
			return n
		}
	}
	return 0
}
