package mbox

import (
	"bytes"
	"regexp"
	"time"

	"example.org/ums/ua/letter"
)

const (
	from = "From "

	weekday = `(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +`
	month   = `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +`
	day     = `\d\d? +`
	clock   = `\d\d?:\d\d(?::\d\d)?`
	zone    = `(?: +(?:[A-Z]{1,5}|[+-]\d\d:?\d\d|\(\w+\))){0,2}`
	year    = `\d\d(?:\d\d)?`
)

var (
	// datedLine has a date as asctime writes it (RFC 4155 appendix A), with a zone
	// before or after the year, or else as RFC 5322 does.
	datedLine = regexp.MustCompile(`^From (?:.*? )?(` + weekday +
		`(?:` + month + day + clock + zone + ` +` + year + `|` + day + month + year + ` +` + clock + `)` +
		zone + `)(?: +remote from \S+)?\s*$`)
	// looseLine has a time in some other form, such as ISO 8601 or another language.
	looseLine = regexp.MustCompile(`^From \S+ +(.*\d:\d\d:\d\d.*)`)
	// bareLine is what Thunderbird and some scripts write.
	bareLine  = regexp.MustCompile(`^From (?:- .*|-|MAILER-DAEMON|nobody|\S+@\S+)?\s*$`)
	fieldLine = regexp.MustCompile(`^(?:\x{feff})?(?:[!-9;-~]+[ \t]*:|>From )`)
)

func isBlank(line []byte) bool { return string(line) == "\n" || string(line) == "\r\n" }

// separates reports whether text, which starts a line, starts a message. Not every
// program quotes "From " in a body, so the line's shape and neighbours decide.
func separates(text []byte, afterBlank bool) bool {
	if !bytes.HasPrefix(text, []byte(from)) {
		return false
	}
	line, rest, _ := bytes.Cut(text, []byte("\n"))
	header := fieldLine.Match(rest)
	if datedLine.Match(line) {
		return header || afterBlank && len(rest) == 0
	}
	return header && afterBlank && (bareLine.Match(line) || looseLine.Match(line))
}

// Starts reports whether a file that starts so is an mbox.
func Starts(start []byte) bool {
	start = start[lead(start):]
	line, rest, _ := bytes.Cut(start, []byte("\n"))
	return bytes.HasPrefix(line, []byte(from)) && !bytes.HasPrefix(bytes.TrimLeft(line[len(from):], " "), []byte(":")) &&
		(datedLine.Match(line) || fieldLine.Match(rest))
}

// lead measures what an editor may have put before the first line.
func lead(start []byte) int {
	return len(start) - len(bytes.TrimLeft(bytes.TrimPrefix(start, []byte("\ufeff")), "\r\n"))
}

// dateOf returns the date of a From line, which is in UTC unless it has a zone.
func dateOf(line []byte) time.Time {
	for _, form := range []*regexp.Regexp{datedLine, looseLine} {
		if match := form.FindSubmatch(line); match != nil {
			return letter.ParseDate(string(match[1]))
		}
	}
	return time.Time{}
}
