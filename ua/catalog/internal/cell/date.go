package cell

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"example.org/ums/tism/filter"
)

var (
	year      = regexp.MustCompile(`^\d{4}$`)
	clock     = regexp.MustCompile(`(?i)(?:T|,? (?:at )?)(\d\d?:\d\d.*)$`)
	yearFirst = regexp.MustCompile(`^(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[.日]?$`)
	yearLast  = regexp.MustCompile(`^(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{4})$`)
	shortYear = regexp.MustCompile(`^(?:\d\d?/\d\d?/|\d\d\.[01]\d\.|\d\d-\d\d-)\d\d$`)
	weekday   = regexp.MustCompile(`(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? `)
	dayMonth  = regexp.MustCompile(`(?i)^(\d\d?)(?:st|nd|rd|th|er|\.)?[-/ ]?(?:de |of )?(\pL+)[.,]?[-/ ]?(?:de )?(\d{4}|\d\d)$`)
	monthDay  = regexp.MustCompile(`(?i)^(\pL+)\.?[-/ ](\d\d?)(?:st|nd|rd|th)?(?:, ?|[-/ ])(\d{4}|\d\d)$`)
)

// readDate returns nil for what is no date in either style. A date without a zone
// is in UTC, as it is in a filter.
func readDate(text string) *meanings {
	var timeOfDay string
	if at := clock.FindStringSubmatchIndex(text); at != nil {
		text, timeOfDay = text[:at[0]], text[at[2]:]
	}
	text = weekday.ReplaceAllString(text, "")
	var y, month, day string
	plain := true
	if p := yearFirst.FindStringSubmatch(text); p != nil {
		y, month, day = p[1], p[2], p[3]
	} else if p := yearLast.FindStringSubmatch(text); p != nil {
		// Nobody writes the month first with points.
		y, month, day, plain = p[4], p[3], p[1], p[2] == "."
	} else if p := dayMonth.FindStringSubmatch(text); p != nil && monthOf(p[2]) != 0 {
		y, month, day = p[3], strconv.Itoa(monthOf(p[2])), p[1]
	} else if p := monthDay.FindStringSubmatch(text); p != nil && monthOf(p[1]) != 0 {
		y, month, day = p[3], strconv.Itoa(monthOf(p[1])), p[2]
	} else if !shortYear.MatchString(text) {
		return nil
	}
	if !year.MatchString(y) {
		return &meanings{}
	}
	var m meanings
	first, ok := moment(y, month, day, timeOfDay)
	if ok {
		m.fits, m.first = DayFirst, filter.Time(first)
	}
	second := first
	if !plain {
		second, ok = moment(y, day, month, timeOfDay)
	}
	if ok {
		m.fits, m.second = m.fits|MonthFirst, filter.Time(second)
	}
	if m.fits == 0 {
		return nil
	}
	m.plain = m.fits == either && first.Equal(second)
	return &m
}

func moment(year, month, day, timeOfDay string) (time.Time, bool) {
	date := year + "-" + month + "-" + day
	if timeOfDay == "" {
		t, err := time.Parse("2006-1-2", date)
		return t, err == nil
	}
	timeOfDay = zoneNames.Replace(strings.ToUpper(timeOfDay))
	for _, hour := range []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07"} {
			if t, err := time.Parse("2006-1-2 "+hour+zone, date+" "+timeOfDay); err == nil {
				return t.UTC(), true
			}
		}
	}
	return time.Time{}, false
}

// Other names of zones each stand for several.
var zoneNames = strings.NewReplacer(" ", "", "UTC", "", "GMT", "")

// months has their names in English, German, French, Spanish, Italian, Dutch and Portuguese.
var months = [12][]string{
	{"january", "januar", "janvier", "enero", "gennaio", "januari", "janeiro"},
	{"february", "février", "febrero", "febbraio", "februari", "fevereiro"},
	{"march", "märz", "mrz", "mars", "marzo", "maart", "mrt", "março"},
	{"april", "avril", "abril", "aprile"},
	{"may", "mai", "mayo", "maggio", "mei", "maio"},
	{"june", "juni", "juin", "junio", "giugno", "junho"},
	{"july", "juli", "juillet", "julio", "luglio", "julho"},
	{"august", "août", "agosto", "augustus"},
	{"september", "septembre", "septiembre", "settembre", "setembro"},
	{"october", "oktober", "octobre", "octubre", "ottobre", "outubro"},
	{"november", "novembre", "noviembre", "novembro"},
	{"december", "dezember", "décembre", "diciembre", "dicembre", "dezembro"},
}

// monthOf returns the number of the one month whose name begins so, or zero.
func monthOf(word string) (number int) {
	if word = strings.ToLower(strings.TrimSuffix(word, ".")); len(word) < 3 {
		return 0
	}
	for i, names := range months {
		for _, name := range names {
			if strings.HasPrefix(name, word) {
				if number != 0 && number != i+1 {
					return 0
				}
				number = i + 1
			}
		}
	}
	return number
}
