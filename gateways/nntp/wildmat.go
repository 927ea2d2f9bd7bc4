package nntp

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// wildmat selects newsgroups by name (RFC 3977 section 4), in any letter case.
type wildmat []string

func parseWildmat(text string) (wildmat, error) {
	patterns := strings.Split(strings.ToLower(text), ",")
	faulty := func(pattern string) bool {
		pattern = strings.TrimPrefix(pattern, "!")
		return pattern == "" || strings.ContainsAny(pattern, `![\]`)
	}
	if !utf8.ValidString(text) || slices.ContainsFunc(patterns, faulty) {
		return nil, errSyntax
	}
	return patterns, nil
}

// matches lets the last pattern that fits decide. No name has a slash, which is
// all that sets such a pattern apart from one for a path.
func (w wildmat) matches(name string) bool {
	name = strings.ToLower(name)
	for _, pattern := range slices.Backward(w) {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if fits, _ := path.Match(pattern, name); fits {
			return !negated
		}
	}
	return false
}
