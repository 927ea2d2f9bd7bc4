package about

import (
	"regexp"
	"slices"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ua/internal/address"
)

// signatureMark is the line before a signature (RFC 3676 section 4.3).
const signatureMark = "-- "

var (
	clock = regexp.MustCompile(`\d:\d\d`)
	date  = regexp.MustCompile(`\d[/.-]\d+[/.-]\d|20\d\d`)
	field = regexp.MustCompile(`^[^:]{1,20}:\*? `)
)

// unsigned returns a text without what programs add that tells of its author: a signature,
// the author's address where it is quoted, and the words that bring in a quotation, which
// give the author's time zone and language. An address that the author has typed stays.
func unsigned(text string, author keys.Address) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	if at := slices.Index(lines, signatureMark); at >= 0 {
		lines = lines[:at]
	}
	var kept []string
	for len(lines) > 0 {
		added := addedLines(lines, author)
		if added == 0 {
			kept = append(kept, lines[0])
		}
		lines = lines[max(added, 1):]
	}
	return strings.TrimRight(strings.TrimLeft(strings.Join(kept, "\n"), "\n"), " \t\n")
}

// addedLines counts the lines at the start that a program has added.
func addedLines(lines []string, author keys.Address) int {
	has := func(line, name string) bool { return strings.Contains(strings.ToLower(line), name) }
	names := func(line string) bool {
		return has(line, string(author)) || has(line, "@"+address.NoteDomain) || strings.Contains(line, anonymous)
	}
	first := lines[0]
	switch header := fields(lines); {
	case names(first) && len(header) > 2 && slices.ContainsFunc(header, dated):
		return len(header) // From, Sent, To and Subject, above an original that is not marked as quoted.
	case (names(first) || dated(first)) && introduces(lines):
		return 1
	case dated(first) && names(first) && introduces(lines[1:]) && !dated(lines[1]):
		return 2 // It was wrapped.
	case quoted(first) && has(first, string(author)):
		return 1
	}
	return 0
}

func quoted(line string) bool { return strings.HasPrefix(line, ">") }

func dated(line string) bool { return clock.MatchString(line) && date.MatchString(line) }

// introduces reports whether the first line ends in a colon, and a quotation is next.
func introduces(lines []string) bool {
	if len(lines) == 0 || !strings.HasSuffix(strings.TrimSpace(lines[0]), ":") {
		return false
	}
	next := slices.IndexFunc(lines[1:], func(line string) bool { return strings.TrimSpace(line) != "" })
	return next >= 0 && quoted(lines[1+next])
}

// fields returns the first lines, as far as they look like a short header.
func fields(lines []string) []string {
	const most = 6
	count := 0
	for count < min(len(lines), most) && field.MatchString(lines[count]) {
		count++
	}
	return lines[:count]
}
