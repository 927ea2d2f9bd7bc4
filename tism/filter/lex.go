package filter

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	end tokenKind = iota
	word
	quoted
	symbol
)

// A token is a piece of a filter's text.
type token struct {
	kind     tokenKind
	text     string // without quotes and escapes
	from, to int    // its bytes in the filter
}

// is reports whether t is a symbol, or a keyword in any letter case.
func (t token) is(text string) bool { return t.kind != quoted && strings.EqualFold(t.text, text) }

const (
	punctuation = "()[]{},;"
	operators   = "<>=!&|~≤≥≠"
)

// closers gives the marks that may end text, by the mark that began it.
// Phones and word processors curl quotes as they are typed.
var closers = map[rune]string{
	'"': `"`, '\'': "'", '`': "`",
	'“': `”“"`, '”': `”“"`, '„': `”“"`, '‘': "’‘'", '’': "’‘'", '‚': "’‘'", '«': "»", '»': "«»",
}

// isSpace takes in the invisible marks that come with pasted text.
func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' }

func endsWord(r rune) bool {
	return isSpace(r) || strings.ContainsRune(punctuation+operators+`"“”„«»`, r)
}

// lex splits text into tokens, of which the last is an end.
func lex(text string) ([]token, error) {
	var tokens []token
	for at := 0; ; {
		at = skip(text, at, isSpace)
		r, size := utf8.DecodeRuneInString(text[at:])
		t := token{kind: symbol, from: at, to: at + size}
		switch {
		case size == 0:
			return append(tokens, token{kind: end, from: at, to: at}), nil
		case closers[r] != "":
			var err error
			if t, err = lexQuoted(text, at); err != nil {
				return nil, err
			}
		case strings.ContainsRune(operators, r):
			t.to = skip(text, at, func(r rune) bool { return strings.ContainsRune(operators, r) })
		case !strings.ContainsRune(punctuation, r):
			t.kind, t.to = word, skip(text, at, func(r rune) bool { return !endsWord(r) })
		}
		if t.kind != quoted {
			t.text = text[t.from:t.to]
		}
		tokens, at = append(tokens, t), t.to
	}
}

// skip returns where a run of characters ends.
func skip(text string, at int, inRun func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text[at:], inRun))
}

var codeEscape = regexp.MustCompile(`^\\u\{([0-9a-fA-F]{1,6})\}`)

// lexQuoted reads quoted text. A backslash escapes a backslash or a closing
// quote, or begins \u{hex}; any other is itself, as in "C:\new".
func lexQuoted(text string, from int) (token, error) {
	opener, size := utf8.DecodeRuneInString(text[from:])
	var content strings.Builder
	for at := from + size; at < len(text); at += size {
		var r rune
		r, size = utf8.DecodeRuneInString(text[at:])
		if strings.ContainsRune(closers[opener], r) {
			return token{kind: quoted, text: content.String(), from: from, to: at + size}, nil
		}
		if r == '\\' {
			escaped, more := utf8.DecodeRuneInString(text[at+1:])
			if code := codeEscape.FindStringSubmatch(text[at:]); code != nil {
				n, _ := strconv.ParseInt(code[1], 16, 32)
				r, size = rune(n), len(code[0])
			} else if escaped == '\\' || strings.ContainsRune(closers[opener], escaped) {
				r, size = escaped, size+more
			}
		}
		content.WriteRune(r)
	}
	closer, _ := utf8.DecodeRuneInString(closers[opener])
	mend := "end the text with " + string(closer)
	if strings.Contains(text[from:], `\`+string(closer)) {
		mend += `, and write a backslash just before it as \\`
	}
	return token{}, syntaxError(text, from, "this quote is never closed", mend)
}
