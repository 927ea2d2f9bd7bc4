package nntp

import (
	"path"
	"strings"

	"example.org/ums/ua/letter"
)

// xpat is XHDR for the articles whose field fits a pattern (RFC 2980 section 2.9).
func (r report) xpat(s *session, args []string) error {
	// Such a pattern may have sets in brackets, and differs from one for a path only in
	// that a slash is like any other character. No value has a NUL.
	unslash := strings.NewReplacer("/", "\x00")
	pattern := unslash.Replace(strings.Join(args[2:], " "))
	if _, err := path.Match(pattern, ""); err != nil {
		return errSyntax
	}
	return r.fields(s, args[0], args[1:2], func(value string) bool {
		fits, _ := path.Match(pattern, unslash.Replace(letter.DecodeText(value)))
		return fits
	})
}
