package irc

import (
	"strings"
	"testing"
)

// An inquiry that is accepted has the references that its verb needs, and a bound.
func FuzzInquiry(f *testing.F) {
	for _, seed := range []string{"LATEST #a * 0", "between a timestamp=2027-01-01T00:00:00.000Z msgid=x 5", "TARGETS * * 99999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var r request
		r.Params = strings.Split(text, " ")
		if q, err := parseInquiry(r); err == nil && (len(q.references) != shapes[q.verb] || q.limit < 1 || q.limit > maxHistory) {
			t.Errorf("the inquiry is %+v", q)
		}
	})
}
