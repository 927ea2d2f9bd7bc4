package prose

import (
	"regexp"
	"strings"
)

// attribution is the line, or the two, with which mail clients bring in a quote.
var attribution = regexp.MustCompile(`(?:^|\n)(?:On [^\n]*\n)?[^\n]*\b(?:wrote|writes|schrieb|a écrit|escribió|schreef)[^\n]*:\s*$`)

// WithoutQuote returns a reply without the copy of what it answers. Only a quote
// that ends it and is brought in as "... wrote:" goes. One that is answered below,
// or that the author introduced in their own words, is part of what they say.
func WithoutQuote(reply string) string {
	rest, quoted := reply, false
	for rest != "" {
		start := strings.LastIndexByte(rest, '\n')
		last := rest[start+1:]
		if strings.HasPrefix(last, ">") {
			quoted = true
		} else if strings.TrimSpace(last) != "" {
			break
		}
		rest = rest[:max(start, 0)]
	}
	at := attribution.FindStringIndex(rest)
	if !quoted || at == nil || strings.TrimSpace(rest[:at[0]]) == "" {
		return reply
	}
	return rest[:at[0]]
}
