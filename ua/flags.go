package ua

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
)

// Flag is a mark on a message: one of those below, or a keyword of the user's.
type Flag string

// The flags that have a meaning of their own.
const (
	Seen     Flag = "seen"
	Flagged  Flag = "flagged"
	Answered Flag = "answered"
)

var flagPattern = regexp.MustCompile(`^[\pL\pN$_][\pL\pM\pN$_.:+-]{0,63}$`)

// ParseFlag reads a flag in any letter case, with or without IMAP's backslash.
func ParseFlag(text string) (Flag, error) {
	flag := replica.Fold(strings.TrimPrefix(text, `\`))
	if !flagPattern.MatchString(flag) {
		return "", fmt.Errorf("%.80q is not a flag; use seen, flagged, answered or one word of your own", text)
	}
	return Flag(flag), nil
}

// SetFlag puts a flag on messages, or takes it off.
func (a *Agent) SetFlag(flag Flag, on bool, ids ...tism.ID) error {
	flag, err := ParseFlag(string(flag))
	if err != nil {
		return err
	}
	return a.changeMany(ids, func(s session, some []tism.ID) error {
		for _, id := range some {
			s.SetFlag(id, string(flag), on)
		}
		return nil
	})
}

// flagsOf returns a message's flags, in order. What the user only sent is seen
// unless they have said otherwise.
func (s session) flagsOf(m shelf.Message) (found []Flag) {
	set := map[string]bool{string(Seen): !m.Received}
	maps.Copy(set, s.Flags(m.ID))
	for flag, on := range set {
		if on {
			found = append(found, Flag(flag))
		}
	}
	slices.Sort(found)
	return found
}
