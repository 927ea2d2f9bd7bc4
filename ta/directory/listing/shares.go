package listing

import (
	"maps"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/directory"
	"example.org/ums/ta/wire/record"
)

// accountShare bounds the weight of one account's listings under one key, so that a few
// colleagues cannot fill their agent's share of it. Tests lower it.
var accountShare = directory.KeeperShare / 8

// overhead is what a record weighs beside its value, and so all that a removal does.
const overhead = 512

// shares has what each name takes of an account's share of a key.
type shares map[share]map[string]charge

type share struct {
	account keys.Name
	key     record.Key
}

type charge struct {
	weight int
	// removed is when the listing was, if only its removal is left.
	removed time.Time
}

// take charges for a listing, and reports whether there is room.
func (s shares) take(in share, name string, value []byte) bool {
	used := len(value) + overhead
	for other, c := range s[in] {
		if other != name {
			used += c.weight
		}
	}
	if used > accountShare {
		return false
	} else if s[in] == nil {
		s[in] = map[string]charge{}
	}
	s[in][name] = charge{weight: len(value) + overhead}
	return true
}

// remove leaves the charge for a listing's removal.
func (s shares) remove(in share, name string, now time.Time) {
	if c, ok := s[in][name]; ok && c.removed.IsZero() {
		s[in][name] = charge{overhead, now}
	}
}

// tidy forgets the removals that the directory has forgotten.
func (s shares) tidy(now time.Time) {
	maps.DeleteFunc(s, func(_ share, names map[string]charge) bool {
		maps.DeleteFunc(names, func(_ string, c charge) bool { return !c.removed.IsZero() && now.Sub(c.removed) > record.Memory })
		return len(names) == 0
	})
}
