package present

import (
	"errors"
	"io"
	"regexp"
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

// fieldPattern matches a name and a value wherever any reader may find a field:
// also after a bare CR, a byte order mark or a line that is no field.
var fieldPattern = regexp.MustCompile(`(?:^|[\r\n])\x{FEFF}?([!-9;-~]+)[ \t]*:((?:[^\r\n]|[\r\n]+[ \t])*)`)

// setAside renames the fields of a header that are unwanted, or that would lead an
// answer to an address of ours. Names are asked about in lower case.
func setAside(header string, unwanted func(name string) bool) string {
	var out strings.Builder
	done := 0
	for _, at := range fieldPattern.FindAllStringSubmatchIndex(header, -1) {
		name, value := strings.ToLower(header[at[2]:at[3]]), header[at[4]:at[5]]
		if unwanted(name) || hasAddresses(name) && address.MentionsReserved(value) {
			out.WriteString(header[done:at[2]] + asidePrefix)
			done = at[2]
		}
	}
	return out.String() + header[done:]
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

// Defuse returns the start of mail from the internet with those fields set aside
// that only ums may write.
func Defuse(header []byte) []byte { return []byte(setAside(string(header), isOurs)) }
