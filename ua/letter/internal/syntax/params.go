package syntax

import (
	"strconv"
	"strings"

	"example.org/ums/ua/letter/internal/transcode"
)

// Params holds the parameters of a MIME field, unquoted, by lower-case name.
// The sections of RFC 2231 are separate entries, such as "filename*0*".
type Params map[string]string

// ParseParams splits a MIME field (RFC 2045 section 5.1) into its lower-case
// value and its parameters. Where package mime gives up on the field, this
// keeps a value with unquoted spaces, and the first of two with one name.
func ParseParams(field string) (string, Params) {
	value, rest := strings.TrimSpace(field), ""
	if i := strings.IndexAny(value, "; \t("); i >= 0 {
		value, rest = value[:i], value[i:]
	}
	p := Params{}
	for {
		before, after, ok := strings.Cut(rest, "=")
		if !ok {
			return strings.ToLower(value), p
		}
		before = strings.TrimSpace(before)
		name := strings.ToLower(before[strings.LastIndexAny(before, "; \t)")+1:])
		var content string
		content, rest = cutParamValue(strings.TrimLeft(after, " \t"))
		if _, repeated := p[name]; !repeated {
			p[name] = content
		}
	}
}

func cutParamValue(text string) (content, rest string) {
	if strings.HasPrefix(text, `"`) {
		return CutQuoted(text)
	}
	content, rest, _ = strings.Cut(text, ";")
	content = strings.TrimSpace(content)
	if i := strings.Index(content, " ("); i >= 0 && strings.HasSuffix(content, ")") {
		content = content[:i] // a comment
	}
	return content, rest
}

// Text returns a parameter that people read. It may be spelled as RFC 2231
// says, or with encoded words, which RFC 2047 section 5 forbids and most
// mailers send.
func (p Params) Text(name string) string {
	if value := p[name+"*"]; value != "" {
		label, value := cutCharset(value)
		return transcode.DecodeBytes(label, transcode.AppendUnescaped(nil, []byte(value), '%'))
	}
	if text := p.joinSections(name); text != "" {
		return text
	}
	return DecodeWords(p[name])
}

// joinSections converts a continued value (RFC 2231 sections 3 and 4.1) only
// once it is whole, since a section may end inside a character.
func (p Params) joinSections(name string) string {
	var (
		label    string
		raw      []byte
		extended bool
	)
	for i := 0; ; i++ {
		key := name + "*" + strconv.Itoa(i)
		if value, ok := p[key+"*"]; ok {
			if !extended {
				label, value = cutCharset(value)
			}
			raw, extended = transcode.AppendUnescaped(raw, []byte(value), '%'), true
		} else if value, ok := p[key]; ok {
			raw = append(raw, value...)
		} else if i > 0 { // some mailers count from one
			break
		}
	}
	if extended {
		return transcode.DecodeBytes(label, raw)
	}
	return DecodeWords(string(raw))
}

// cutCharset splits a value of the form charset'language'text.
func cutCharset(value string) (label, text string) {
	if pieces := strings.SplitN(value, "'", 3); len(pieces) == 3 {
		return pieces[0], pieces[2]
	}
	return "", value
}
