package syntax

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// maxDate bounds the bytes in which a date is looked for.
const maxDate = 4 << 10

// zoneOffsets has the zone names of RFC 5322 section 4.3, and some others that
// have only one meaning. The standard library would read them by the local
// machine's zone, or else as UTC.
var zoneOffsets = map[string]string{
	"EST": "-0500", "EDT": "-0400", "CST": "-0600", "CDT": "-0500",
	"MST": "-0700", "MDT": "-0600", "PST": "-0800", "PDT": "-0700",
	"CET": "+0100", "CEST": "+0200", "MET": "+0100", "MEST": "+0200",
	"EET": "+0200", "EEST": "+0300", "JST": "+0900", "KST": "+0900",
}

// The pieces of a date, each of which can be told by its shape.
var (
	clockPattern  = regexp.MustCompile(`(\d\d?):(\d\d?)(?::(\d\d?)(?:\.\d+)?)?\s*([AP]M\b)?`)
	offsetPattern = regexp.MustCompile(`([+-])(\d\d?):?(\d\d)\b`)
	monthPattern  = regexp.MustCompile(`JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC`)
	isoDayPattern = regexp.MustCompile(`(\d{4})-(\d\d)-(\d\d)`)
	numberPattern = regexp.MustCompile(`\d+`)
)

// ParseDate reads a date in the forms of RFC 5322, obsolete ones included, of
// asctime and of ISO 8601. It gives the zero time for anything else, such as
// 01/02/2024, which could only be guessed.
func ParseDate(value string) time.Time {
	value = strings.ToUpper(WithoutComments(Truncate(value, maxDate)))
	clock := clockPattern.FindStringSubmatch(value)
	if clock == nil {
		return time.Time{}
	}
	before, after, _ := strings.Cut(value, clock[0])
	zone, after := cutZone(after)
	date, err := time.Parse("2 Jan 2006 15:4:5 -0700", calendarDay(before+" "+after)+" "+timeOfDay(clock)+" "+zone)
	if err != nil {
		return time.Time{}
	}
	return date
}

// cutZone takes the zone out of what follows the time of day. An unknown one
// counts as UTC (RFC 5322 section 4.3).
func cutZone(text string) (zone, rest string) {
	if m := offsetPattern.FindStringSubmatch(text); m != nil {
		return fmt.Sprintf("%s%02s%s", m[1], m[2], m[3]), strings.Replace(text, m[0], " ", 1)
	}
	for word := range strings.FieldsSeq(text) {
		if zone, ok := zoneOffsets[word]; ok {
			return zone, text
		}
	}
	return "+0000", text
}

func timeOfDay(clock []string) string {
	hour := number(clock[1])
	switch clock[4] {
	case "AM":
		hour %= 12
	case "PM":
		hour = hour%12 + 12
	}
	// A leap second is legal in mail, but not in package time.
	return fmt.Sprintf("%d:%s:%d", hour, clock[2], min(number(clock[3]), 59))
}

// calendarDay returns the day in text as "2 Jan 2006", or "" if there is none.
func calendarDay(text string) string {
	if m := isoDayPattern.FindStringSubmatch(text); m != nil {
		return fmt.Sprintf("%s %.3s %s", m[3], time.Month(number(m[2])), m[1])
	}
	months, numbers := monthPattern.FindAllString(text, -1), numberPattern.FindAllString(text, 2)
	if months == nil || len(numbers) < 2 {
		return ""
	}
	year := number(numbers[1])
	switch { // RFC 5322 section 4.3
	case year < 50:
		year += 2000
	case year < 1000:
		year += 1900
	}
	// The last match is the month: the first may be a weekday such as "mar."
	return fmt.Sprintf("%s %s %d", numbers[0], months[len(months)-1], year)
}

// number returns the value of digits, or zero if there are none.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
