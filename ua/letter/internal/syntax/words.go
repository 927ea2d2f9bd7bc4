package syntax

import (
	"encoding/base64"
	"regexp"
	"strings"
	"unicode/utf8"

	"example.org/ums/ua/letter/internal/transcode"
)

// encodedWord matches the charset, encoding and text of an RFC 2047 word. It
// skips a language (RFC 2231 section 5) and allows the spaces that some mailers
// leave in the text.
var encodedWord = regexp.MustCompile(`=\?([^?*\s]+)(?:\*[^?\s]*)?\?([bBqQ])\?([^?]*)\?=`)

// DecodeWords decodes the encoded words in a header value. Neighbours in one
// charset are converted together, because mailers cut characters in two
// although RFC 2047 section 5 forbids it.
func DecodeWords(value string) string {
	var (
		text  strings.Builder
		label string // the charset of run
		run   []byte // neighbouring words, not yet converted
		end   int    // of the last word
	)
	flush := func() {
		if len(run) > 0 {
			text.WriteString(transcode.DecodeBytes(label, run))
			run = run[:0]
		}
	}
	for _, at := range encodedWord.FindAllStringSubmatchIndex(value, -1) {
		gap, charset := value[end:at[0]], value[at[2]:at[3]]
		if end > 0 && strings.Trim(gap, " \t") == "" {
			gap = "" // RFC 2047 section 6.2
		}
		if gap != "" || !strings.EqualFold(charset, label) {
			flush()
		}
		text.WriteString(gap)
		run = appendWord(run, value[at[4]:at[5]], value[at[6]:at[7]])
		label, end = charset, at[1]
	}
	flush()
	return text.String() + value[end:]
}

func appendWord(dst []byte, encoding, text string) []byte {
	if strings.EqualFold(encoding, "b") {
		return transcode.AppendFromBase64(dst, []byte(text))
	}
	return transcode.AppendUnescaped(dst, []byte(strings.ReplaceAll(text, "_", " ")), '=')
}

// wordBytes is how much text one encoded word carries, so that its line stays
// within 76 characters (RFC 2047 section 2) even after a field's name.
const wordBytes = 39

// EncodeWords spells any text as encoded words. The standard library's encoder
// will not do: it passes ASCII through, even if it looks like an encoded word.
func EncodeWords(text string) []string {
	var words []string
	for text = transcode.ValidUTF8(text); text != ""; {
		piece := Truncate(text, wordBytes)
		words = append(words, "=?utf-8?b?"+base64.StdEncoding.EncodeToString([]byte(piece))+"?=")
		text = text[len(piece):]
	}
	return words
}

// Truncate cuts text to at most size bytes, between characters.
func Truncate(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}
