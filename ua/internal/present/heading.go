package present

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/letter"
)

// MessageID returns the identifier that plain text is given.
func MessageID(id tism.ID) string { return id.String() + "@" + address.Reserved }

// ParseMessageID reverses [MessageID].
func ParseMessageID(text string) (tism.ID, bool) {
	local, ours := strings.CutSuffix(text, "@"+address.Reserved)
	id, err := tism.ParseID(local)
	return id, ours && err == nil
}

// idPattern matches what every reader takes as an identifier (RFC 5536 section 3.1.3).
var idPattern = regexp.MustCompile(`^[!-;=?-~]+@[!-;=?-~]+$`)

func isID(text string) bool { return len(text) <= 248 && idPattern.MatchString(text) }

// IDOf returns the identifier by which a post is known in every form. Mail keeps
// its own, unless that is unfit or would pass for the one given to another post.
func IDOf(id tism.ID, s tism.Summary) string {
	if s.Type == tism.Mail && isID(s.MessageID) && !address.IsReserved(s.MessageID) {
		return s.MessageID
	}
	return MessageID(id)
}

// SubjectOf returns a post's subject on one line, or else its first words.
func SubjectOf(s tism.Summary) string {
	const length = 60
	first, _, _ := strings.Cut(strings.TrimSpace(s.Preview), "\n")
	return cmp.Or(oneLine(s.Subject), shorten(oneLine(first), length), "(no subject)")
}

// isControl reports whether a character could move a cursor, or turn text round.
func isControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

// oneLine has one space for each run of spaces and such characters.
func oneLine(text string) string {
	apart := func(r rune) bool { return r == ' ' || isControl(r) }
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), apart), " ")
}

// Line returns the start of a stranger's text, on one line and with no control code.
func Line(text string, length int) string { return shorten(oneLine(text), length) }

// shorten cuts a text to so many characters, at a space if one is near.
func shorten(text string, length int) string {
	runes := []rune(text)
	if len(runes) <= length {
		return text
	}
	text = string(runes[:length])
	if space := strings.LastIndexByte(text, ' '); space > len(text)/2 {
		text = text[:space]
	}
	return text + "..."
}

// author returns a From that the head bears out. Its name says what a reader that
// shows no other field would leave unsaid.
func (m Message) author() letter.Mailbox {
	from := letter.Mailbox{Address: "unknown@" + address.Reserved}
	switch {
	case m.Unreadable:
	case m.Origin != "":
		if claimed, _, err := address.Parse(m.From); err == nil && !address.MentionsReserved(claimed) && oneLine(claimed) == claimed {
			from.Address = claimed
		}
		if m.Trace.Via != "" {
			from.Name = fmt.Sprintf("unsigned, via %s: %s", inWords(string(m.Trace.Via)), inWords(from.Address))
		}
	case m.Trace.Trust != people.Verified:
		from = letter.Mailbox{Name: fmt.Sprintf("not verified (%s): %s", m.Trace.Trust, m.Signer.Name()), Address: string(m.Signer)}
	default:
		from.Address = string(cmp.Or(m.Trace.As, m.Signer))
	}
	return from
}

// inWords spells an address so that no reader takes it for one.
func inWords(mailbox string) string {
	return strings.Replace(strings.TrimSuffix(mailbox, "@"+address.Reserved), "@", " at ", 1)
}

// spell returns a mailbox as a field has it, with the start of its name.
func spell(m letter.Mailbox) string {
	const maxName = 100
	name := shorten(oneLine(m.Name), maxName)
	if name == "" {
		return m.Address
	}
	return letter.EncodeName(name) + " <" + m.Address + ">"
}

func (m Message) date() string { return cmp.Or(m.Date, m.ID.Time()).Std().Format(time.RFC1123Z) }

// parent returns the identifier of what the message answers, in brackets, or nothing.
func (m Message) parent() string {
	if !isID(m.Parent) || m.Parent == IDOf(m.ID, m.Summary) {
		return ""
	}
	return "<" + m.Parent + ">"
}

// heading returns the fields that follow from the head. Unless the earlier posts of
// its thread are given, a post names its parent alone: what is known of them changes.
func (m Message) heading(from letter.Mailbox, earlier ...string) string {
	return field("Date", m.date()) +
		field("From", spell(from)) +
		letter.TextField("Subject", SubjectOf(m.Summary)) +
		field("Message-ID", "<"+IDOf(m.ID, m.Summary)+">") +
		field("In-Reply-To", m.parent()) +
		field("References", strings.Join(append(earlier, m.parent()), " ")) +
		field("MIME-Version", "1.0")
}

// field returns a field, folded, or nothing if it has no value. No value can
// start another.
func field(name, value string) string {
	if value == "" {
		return ""
	}
	var b letter.Block
	b.Append(name, value)
	return string(b.Bytes())
}
