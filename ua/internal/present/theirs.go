package present

import (
	"errors"
	"io"
	"slices"
	"strings"

	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/letter"
)

// asidePrefix goes before the name of a field of the sender's that must have no
// effect. Nothing that they wrote is lost.
const asidePrefix = "X-Original-"

// theirs is the header that a sender wrote.
type theirs struct {
	*letter.Block
	// raw is all of it before the empty line, with any lines that are no fields.
	raw string
}

// readTheirs reports false for a header that is too long to be checked.
func readTheirs(mail *io.SectionReader) (_ theirs, ok bool, _ error) {
	block, raw, err := letter.ReadRawBlock(after(mail, 0))
	if errors.Is(err, letter.ErrLongHeader) {
		return theirs{Block: new(letter.Block)}, false, nil
	}
	return theirs{block, string(raw)}, err == nil, err
}

// cutField returns the first field of a header, and the rest. It finds one wherever
// any reader may: also after a bare CR, or a line that is no field.
func cutField(header string) (field, rest string) {
	for i := 1; i < len(header); i++ {
		if strings.IndexByte("\r\n", header[i-1]) >= 0 && strings.IndexByte("\r\n \t", header[i]) < 0 {
			return header[:i], header[i:]
		}
	}
	return header, ""
}

// setAside renames the fields of a header that are unwanted, or that would lead an
// answer to an address of ours. Names are asked about in lower case.
func setAside(header string, unwanted func(name string) bool) string {
	var out strings.Builder
	out.Grow(len(header))
	for header != "" {
		var field string
		field, header = cutField(header)
		named := strings.TrimLeft(field, "\uFEFF")
		name, value, ok := strings.Cut(named, ":")
		name = strings.ToLower(strings.TrimRight(name, " \t\r\n"))
		if ok && (unwanted(name) || hasAddresses(name) && address.MentionsReserved(value)) {
			field = field[:len(field)-len(named)] + asidePrefix + named
		}
		out.WriteString(field)
	}
	return out.String()
}

// answerFields tell a client where to answer.
var answerFields = []string{"reply-to", "mail-reply-to", "mail-followup-to", "followup-to", "newsgroups", "list-post"}

// hasAddresses reports whether a client may send mail to what a field names.
func hasAddresses(name string) bool {
	others := []string{"from", "sender", "cc", "bcc", "to", "return-path"}
	return slices.Contains(others, strings.TrimPrefix(name, "resent-")) || strings.HasPrefix(name, "list-") ||
		strings.HasSuffix(name, "-to") && name != "in-reply-to" && !strings.HasPrefix(name, "x-")
}

func isOurs(name string) bool { return strings.HasPrefix(name, "x-ums-") }

// Defuse returns the header of mail from the internet, with those fields set aside that
// only ums may write.
func Defuse(header string) string { return setAside(header, isOurs) }
