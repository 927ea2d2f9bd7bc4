package letter

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"example.org/ums/ua/letter/internal/syntax"
	"example.org/ums/ua/letter/internal/transcode"
)

const (
	// maxLine is the longest line allowed (RFC 5322 section 2.1.1).
	maxLine = 998
	// foldAt is the longest line with an encoded word (RFC 2047 section 2).
	foldAt = 76
	// maxWord is the longest word that fits there after "Subject: ".
	maxWord = foldAt - len("Subject: ")
	// maxUnbroken bounds an address or message ID, which cannot be folded.
	maxUnbroken = 900
)

// What can stand between angle brackets without ending them or the line.
// Characters beyond ASCII are written as they are (RFC 6532 section 3.2).
var (
	addressPattern = regexp.MustCompile(`^("([^\pC"\\<>]|\\["\\])*"|[^\pC\pZ"\\<>(),;:]+)(@[^\pC\pZ"\\<>(),;]+)?$`)
	idPattern      = regexp.MustCompile(`^[^\pC\pZ<>]+$`)
)

func isWritable(pattern *regexp.Regexp, text string) bool {
	return len(text) <= maxUnbroken && utf8.ValidString(text) && pattern.MatchString(text)
}

// format returns the lines of the header, short of those that describe the body.
func (h Header) format() (string, error) {
	if h.MessageID != "" && !isWritable(idPattern, h.MessageID) {
		return "", fmt.Errorf("%q cannot be a message ID", h.MessageID)
	}
	if h.Date.IsZero() {
		h.Date = time.Now()
	}
	lines := "Date: " + h.Date.Format(time.RFC1123Z) + "\r\n"
	for _, field := range []struct {
		name string
		list []Mailbox
	}{{"From", h.From}, {"Reply-To", h.ReplyTo}, {"To", h.To}, {"Cc", h.Cc}} {
		words, err := formatMailboxes(field.list)
		if err != nil {
			return "", fmt.Errorf("writing %s: %w", field.name, err)
		}
		lines += formatField(field.name, words)
	}
	if len(h.To)+len(h.Cc) == 0 {
		lines += "To: undisclosed-recipients:;\r\n"
	}
	return lines +
		formatField("Subject", formatText(h.Subject)) +
		formatField("Message-ID", formatIDs(h.MessageID)) +
		formatField("In-Reply-To", formatIDs(h.InReplyTo)) +
		formatField("References", formatIDs(h.References...)) +
		"MIME-Version: 1.0\r\n", nil
}

// formatField returns a field folded between its words (RFC 5322 section
// 2.2.3), or nothing if it has none.
func formatField(name string, words []string) string {
	if len(words) == 0 {
		return ""
	}
	var field strings.Builder
	field.WriteString(name + ":")
	width := field.Len()
	for i, word := range words {
		if i > 0 && width+1+len(word) > foldAt {
			field.WriteString("\r\n")
			width = 0
		}
		field.WriteString(" " + word)
		width += 1 + len(word)
	}
	return field.String() + "\r\n"
}

// separated puts a separator after each word but the last.
func separated(words []string, separator string) []string {
	for i := range len(words) - 1 {
		words[i] += separator
	}
	return words
}

// formatText spells text plainly if every reader will give it back unchanged.
func formatText(text string) []string {
	words := strings.Split(text, " ")
	isFragile := func(word string) bool { return word == "" || len(word) > maxWord }
	if isLiteral(text) && !slices.ContainsFunc(words, isFragile) {
		return words
	}
	return syntax.EncodeWords(text)
}

// EncodeText spells any text in printable ASCII on one line, so that a reader
// of encoded words (RFC 2047) gives it back.
func EncodeText(text string) string {
	if isLiteral(text) {
		return text
	}
	return strings.Join(syntax.EncodeWords(text), " ")
}

// TextField returns a field, folded, from which every reader gives back the text.
func TextField(name, text string) string { return formatField(name, formatText(text)) }

// DecodeText reverses [EncodeText], and any other spelling of encoded words.
func DecodeText(value string) string { return syntax.DecodeWords(value) }

// EncodeName spells a display name on one line.
func EncodeName(name string) string { return strings.Join(formatName(name), " ") }

// EncodeMailboxes spells a list on one line, without any that no header can carry.
func EncodeMailboxes(list []Mailbox) string {
	var spelled []string
	for _, mailbox := range list {
		if words, err := formatMailboxes([]Mailbox{mailbox}); err == nil {
			spelled = append(spelled, strings.Join(words, " "))
		}
	}
	return strings.Join(spelled, ", ")
}

// EncodeParam spells text as the value of a parameter whose name ends in an
// asterisk (RFC 2231 section 4).
func EncodeParam(text string) string {
	value := []byte("utf-8''")
	for _, r := range text {
		value = append(value, percentEncoded(r)...)
	}
	return string(value)
}

// isLiteral reports whether text is printable ASCII that no reader will decode.
func isLiteral(text string) bool {
	return !strings.Contains(text, "=?") && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}

func formatIDs(ids ...string) []string {
	var words []string
	for _, id := range ids {
		if isWritable(idPattern, id) {
			words = append(words, "<"+id+">")
		}
	}
	return words
}

func formatMailboxes(list []Mailbox) ([]string, error) {
	var words []string
	for i, mailbox := range list {
		if i > 0 {
			words[len(words)-1] += ","
		}
		name := formatName(mailbox.Name)
		switch {
		case mailbox.Address == "" && name != nil:
			words = append(append(words, name...), ":;") // an empty group, RFC 5322 section 3.4
		case !isWritable(addressPattern, mailbox.Address):
			return nil, fmt.Errorf("%q is not a mail address", mailbox.Address)
		case name == nil:
			words = append(words, mailbox.Address)
		default:
			words = append(append(words, name...), "<"+mailbox.Address+">")
		}
	}
	return words, nil
}

// atomsPattern matches a name that needs no quotes (RFC 5322 section 3.2.3).
var atomsPattern = regexp.MustCompile(`^[\w'-]+( [\w'-]+)*$`)

// formatName spells a display name. Control characters become spaces, because
// some readers refuse a name that has one, even encoded.
func formatName(name string) []string {
	name = strings.TrimSpace(syntax.OneLine(name))
	switch {
	case name == "":
		return nil
	case !isLiteral(name) || len(syntax.Quoted(name)) >= maxWord:
		return syntax.EncodeWords(name)
	case atomsPattern.MatchString(name):
		return []string{name}
	}
	return []string{syntax.Quoted(name)}
}

// sectionWidth keeps a section of a parameter and its name within a line.
const sectionWidth = 48

// formatParam spells a MIME parameter: quoted if it is short and simple, and
// otherwise in the sections of RFC 2231, each of whole characters.
func formatParam(name, value string) []string {
	if isLiteral(value) && !strings.ContainsAny(value, `"\`) && len(name)+len(value) < maxWord {
		return []string{name + "=" + syntax.Quoted(value)}
	}
	sections := []string{"utf-8''"}
	for _, r := range value {
		if len(sections[len(sections)-1]) >= sectionWidth {
			sections = append(sections, "")
		}
		sections[len(sections)-1] += percentEncoded(r)
	}
	if len(sections) == 1 {
		return []string{name + "*=" + sections[0]}
	}
	for i, section := range sections {
		sections[i] = fmt.Sprintf("%s*%d*=%s", name, i, section)
	}
	return sections
}

func percentEncoded(r rune) string {
	if r < utf8.RuneSelf && transcode.IsAlphanumeric(byte(r)) || strings.ContainsRune("-._", r) {
		return string(r)
	}
	return "%" + strings.ReplaceAll(fmt.Sprintf("% X", string(r)), " ", "%")
}
