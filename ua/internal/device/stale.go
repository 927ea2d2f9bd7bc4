package device

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/ua/internal/replica"
)

// Stale is the warning that targets may be out of date, with the reason for one of them.
type Stale struct {
	// Names has at least one.
	Names  []string
	Reason error
}

func (s Stale) Error() string {
	const shown = 3
	var names []string
	for _, name := range s.Names[:min(len(s.Names), shown)] {
		names = append(names, fmt.Sprintf("%q", name))
	}
	list := strings.Join(names, ", ")
	if more := len(s.Names) - shown; more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	return fmt.Sprintf("%s may be out of date: %v", list, s.Reason)
}

func (s Stale) Unwrap() error { return s.Reason }

// About returns the warning for those of its targets that have one of some names,
// or nil if none has.
func (s Stale) About(names ...string) error {
	s.Names = slices.DeleteFunc(slices.Clone(s.Names), func(stale string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return replica.Fold(name) == replica.Fold(stale) })
	})
	if len(s.Names) == 0 {
		return nil
	}
	return s
}

// StaleError says why a target's home has not been heard from.
func StaleError(t replica.Held, err error) error { return Stale{[]string{t.Title.Name}, err} }

// lags gathers what one sync could not bring up to date, by home.
type lags map[keys.Domain]Stale

func (d *Device) noteLag(l lags, id target.ID, reason error) {
	_, err := Peek(d, func(s Tx) bool {
		t, held := s.Held(id)
		home := s.Place(id, t.Home).Home
		stale := l[home]
		// The links of a chain have one name.
		if at, found := slices.BinarySearch(stale.Names, t.Title.Name); held && !found {
			l[home] = Stale{slices.Insert(stale.Names, at, t.Title.Name), cmp.Or(stale.Reason, reason)}
		}
		return held
	})
	d.Warn(err)
}

func (d *Device) warnOf(l lags) {
	for _, home := range slices.Sorted(maps.Keys(l)) {
		d.Warn(l[home])
	}
}
