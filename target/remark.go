package target

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The bounds on a title's topic and a lease's away text, in bytes.
const (
	MaxTopic = 390
	MaxAway  = 200
)

// CheckTopic refuses what cannot be a topic. An empty one is none.
func CheckTopic(text string) error { return checkRemark("a topic", text, MaxTopic) }

// CheckAway does the same for an away text.
func CheckAway(text string) error { return checkRemark("an away text", text, MaxAway) }

func checkRemark(what, text string, limit int) error {
	switch {
	case len(text) > limit:
		return fmt.Errorf("%s of %d bytes; the limit is %d", what, len(text), limit)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, breaksLine):
		return fmt.Errorf("%s must be one line of UTF-8, without control codes", what)
	}
	return nil
}

func breaksLine(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }
