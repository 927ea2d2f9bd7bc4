package watch

import (
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/tism/filter"
)

func TestTheServerIsToldOnlyOfPublicFilters(t *testing.T) {
	f := check.Must(filter.Parse(`kind = "blog"`))(t)
	sieve := func(records ...record) int {
		var all []reader
		for _, r := range records {
			all = append(all, reader{saved: saved{record: r}})
		}
		return len(sieveOf(all))
	}
	public := record{Reach: Public, Filter: f}
	check.Equal(t, "public filters", sieve(public, public), 2)
	check.Equal(t, "with one on private mail too", sieve(public, record{Filter: f}), 0)
	check.Equal(t, "with words", sieve(public, record{Reach: Public, Words: []string{"a"}}), 0)
	check.Equal(t, "with one that is public only by its target", sieve(record{Reach: Public, Filter: f, Target: "a@b.example"}), 0)
}

func TestAnAnnouncementIsNewByWhenItWasPosted(t *testing.T) {
	sealed := tism.ID{0, 6}
	a := wire.Announcement{TISM: sealed, Time: sealed.Time().Add(time.Second)}
	check.Equal(t, "a fresh post", postedAt(a), sealed.Time())
	a.Time = sealed.Time().Add(30 * time.Second)
	check.Equal(t, "from a slow clock, or passed on", postedAt(a), a.Time)
	a.Time = sealed.Time().Add(-time.Minute)
	check.Equal(t, "from a fast clock", postedAt(a), a.Time)
}

func TestAStrangerCannotAddToAnAlertsWords(t *testing.T) {
	for label, want := range map[string]string{
		"notes@b.example":       "notes@b.example",
		"a; rm b@b.example":     "-- 'a; rm b@b.example'",
		"it's $(a)@b.example":   `-- 'it'\''s $(a)@b.example'`,
		"--profile=a@b.example": "-- '--profile=a@b.example'",
	} {
		check.Equal(t, label, shellWord(label), want)
	}
	check.Equal(t, "an address", claimed("bob@b.example"), "bob@b.example")
	check.Equal(t, "more than one", claimed("bob@b.example (verified)"), "unnamed")
}
