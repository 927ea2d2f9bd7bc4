package sim

import (
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// wantNoFault also wants that the run did not keep its promises by answering nothing.
func wantNoFault(t *testing.T, r Result) {
	t.Helper()
	if r.Faults != (Faults{}) || r.Audited == 0 || r.Unavailable > (r.Puts+r.Gets)/10 {
		t.Errorf("%+v", r)
	}
}

func TestEachEventLosesNothing(t *testing.T) {
	for e := range WipeTwo {
		t.Run(e.String(), func(t *testing.T) {
			r := Run(Scenario{Seed: 1, Members: 5, Operations: 600, Rate: 5, Churn: []Event{e}})
			wantNoFault(t, r)
			check.Equal(t, "it happened", r.Events[e] > 0, true)
		})
	}
}

func TestASeedDecidesEverything(t *testing.T) {
	s := Scenario{Seed: 2, Members: 4, Operations: 600, Rate: 3, Churn: Survivable}
	first := Run(s)
	check.Equal(t, "the same seed", Run(s), first)
	// Copies are placed by rates, in floating point.
	crowd := Scenario{Seed: 2, Members: 2, Operations: 3000, Rate: 25, Workload: Crowd}
	copied := Run(crowd)
	check.Equal(t, "the same seed, with copies", Run(crowd), copied)
	check.Equal(t, "gets from copies", copied.FromCopies > 0, true)
	s.Seed++
	check.Equal(t, "another seed gives the same", Run(s) == first, false)
}

func TestTheModelSeesEachFault(t *testing.T) {
	const now = tism.Time(1e9)
	later, keeper := now.Add(time.Hour), &host{}
	value, next := version{expires: later, keeper: keeper, id: 1}, version{serial: 1, expires: later, keeper: keeper, id: 2}
	removal, expired := next, value
	removal.removed, expired.expires = true, now
	for name, c := range map[string]struct {
		versions         []version
		confirmed, shown int // counted from one
		want             Faults
	}{
		"shown":                         {[]version{value}, 1, 1, Faults{}},
		"lost":                          {[]version{value}, 1, 0, Faults{Lost: 1}},
		"never confirmed":               {[]version{value}, 0, 0, Faults{}},
		"stale":                         {[]version{value, next}, 2, 1, Faults{Stale: 1}},
		"replacement not yet confirmed": {[]version{value, next}, 1, 1, Faults{}},
		"lost while being replaced":     {[]version{value, next}, 1, 0, Faults{Lost: 1}},
		"returned":                      {[]version{value, removal}, 2, 1, Faults{Returned: 1}},
		"removal not yet confirmed":     {[]version{value, removal}, 1, 0, Faults{}},
		"expired and shown":             {[]version{expired}, 1, 1, Faults{Expired: 1}},
		"expired and gone":              {[]version{expired}, 1, 0, Faults{}},
	} {
		k := &key{slots: []*slot{{c.versions, c.confirmed}}}
		var got []record.Leased
		if c.shown > 0 {
			got = append(got, k.leased(0, c.versions[c.shown-1]))
		}
		var faults Faults
		k.judge(got, k.promised(), now, now, &faults)
		check.Equal(t, name, faults, c.want)
	}
}
