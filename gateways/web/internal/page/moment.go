package page

import "time"

// Moment is a time as the user would say it. The template "when" draws one.
type Moment struct {
	time.Time
	now time.Time
}

// Moment returns a time in the user's zone.
func (v *Visit) Moment(t time.Time) Moment { return Moment{t.In(v.Zone()), time.Now().In(v.Zone())} }

// SameDay reports whether it has the date of another time in its zone.
func (m Moment) SameDay(other time.Time) bool {
	return m.Year() == other.Year() && m.YearDay() == other.YearDay()
}

// Hour spells the time of day.
func (m Moment) Hour() string { return m.Format("15:04") }

// Short spells no more than tells it from the present.
func (m Moment) Short() string {
	switch {
	case m.SameDay(m.now):
		return m.Hour()
	case m.Year() == m.now.Year():
		return m.Format("2 Jan")
	}
	return m.Format("2 Jan 2006")
}

// Day spells the date, for a heading.
func (m Moment) Day() string {
	switch {
	case m.SameDay(m.now):
		return "Today"
	case m.SameDay(m.now.AddDate(0, 0, -1)):
		return "Yesterday"
	case m.Year() == m.now.Year():
		return m.Format("Monday 2 January")
	}
	return m.Format("Monday 2 January 2006")
}

// Long spells all of it.
func (m Moment) Long() string { return m.Format("Mon 2 Jan 2006, 15:04") }

// Exact spells it for a program.
func (m Moment) Exact() string { return m.Format(time.RFC3339) }
