package news

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"
)

// hierarchy starts the name of every newsgroup.
const hierarchy = "ums."

// groupName spells a target's name so that commands, wildmats, headers and a
// .newsrc can all carry it. Any other byte becomes %XX, so no two names meet.
func groupName(target string) string {
	name := []byte(hierarchy)
	for i, r := range target {
		parts := r == '.' && name[len(name)-1] != '.' && i < len(target)-1 // No component is empty.
		if parts || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || strings.ContainsRune("+-_", r) {
			name = append(name, string(r)...)
			continue
		}
		for _, b := range []byte(string(r)) {
			name = fmt.Appendf(name, "%%%02x", b)
		}
	}
	return string(name)
}

// splitNames returns those in a Newsgroups or Followup-To field (RFC 5536 section 3.1.4).
func splitNames(values []string) []string {
	return strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// targetName reverses groupName.
func targetName(group string) (string, bool) {
	spelled, ours := strings.CutPrefix(group, hierarchy)
	name, err := url.PathUnescape(spelled)
	return name, ours && err == nil && groupName(name) == group
}
