package shelf

import (
	"fmt"
	"slices"
	"strings"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

// flags has each flag as it was spelled, or nothing once it is taken off.
const flags state.Table[Flag] = "flag" // message, slot; column: see flagColumn

// Flag is a mark on a copy, spelled as in IMAP.
type Flag string

// The flags that have a meaning of their own (RFC 9051 section 2.3.2).
const (
	Answered Flag = `\Answered`
	Deleted  Flag = `\Deleted`
	Drafted  Flag = `\Draft`
	Flagged  Flag = `\Flagged`
	Seen     Flag = `\Seen`
)

// The bounds on a keyword, in bytes, and on the flags of one copy.
const (
	maxKeyword = 255
	maxFlags   = 100
)

// ParseFlag reads one of the flags above, in any letter case, or a keyword.
func ParseFlag(text string) (Flag, error) {
	for _, known := range []Flag{Answered, Deleted, Drafted, Flagged, Seen} {
		if known.Is(Flag(text)) {
			return known, nil
		}
	}
	special := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`(){%*"\]`, r) }
	if text == "" || len(text) > maxKeyword || strings.ContainsFunc(text, special) {
		return "", wire.Invalid.Wrap(fmt.Errorf("%.80q is not a flag; use seen, flagged, answered, or one word of your own in ASCII, as mail clients need", text))
	}
	return Flag(text), nil
}

// Is reports whether two flags are the same but for letter case.
func (f Flag) Is(other Flag) bool {
	return len(f) == len(other) && strings.EqualFold(string(f), string(other))
}

// In reports whether the flag is among some.
func (f Flag) In(some []Flag) bool { return slices.ContainsFunc(some, f.Is) }

// IsKeyword reports whether the flag is a word of the user's.
func (f Flag) IsKeyword() bool { return !strings.HasPrefix(string(f), `\`) }

// soundFlags returns what can be made of the flags in a box.
func soundFlags(texts []string) (sound []Flag) {
	for _, text := range texts {
		if flag, err := ParseFlag(text); err == nil && !flag.In(sound) && len(sound) < maxFlags {
			sound = append(sound, flag)
		}
	}
	slices.Sort(sound)
	return sound
}

func flagRow(id tism.ID, slot Slot) []byte { return append(id[:], slot...) }

// flagColumn is the flag in lower case. Deleted counts in one folder only, so that
// a device which is behind cannot doom a copy that another has moved elsewhere.
func flagColumn(flag Flag, in FolderID) string {
	if flag == Deleted {
		return `\deleted ` + string(in)
	}
	return strings.ToLower(string(flag))
}

// flagsOf returns a copy's flags in order, after what the state log has said of
// them since a time.
func (tx Tx) flagsOf(id tism.ID, c Copy, since tism.Time) []Flag {
	set := slices.Clone(c.Flags)
	if since == 0 && !Seen.In(set) && tx.onPage(id, c.Slot) {
		set = append(set, Seen)
	}
	for _, field := range flags.Fields(tx.State, flagRow(id, c.Slot)) {
		name, in, scoped := strings.Cut(field.Column, " ")
		if field.Clock < since || scoped && FolderID(in) != c.Folder {
			continue
		}
		set = slices.DeleteFunc(set, Flag(name).Is)
		spelled, _ := flags.Value(field)
		if flag, err := ParseFlag(string(spelled)); err == nil {
			set = append(set, flag)
		}
	}
	slices.Sort(set)
	return set
}

func (tx Tx) setFlag(id tism.ID, c Copy, flag Flag, on bool) {
	key := state.Key{Row: flagRow(id, c.Slot), Column: flagColumn(flag, c.Folder)}
	if !on {
		flag = ""
	}
	flags.Set(tx.State, key, flag)
}

// FlagChange is what to do to the flags of a copy.
type FlagChange struct {
	Add, Remove []Flag
	// Replace also takes off all that are not in Add.
	Replace bool
}

// ChangeFlags changes the flags of a copy. Those in the change must be sound.
func (tx Tx) ChangeFlags(m Message, c Copy, change FlagChange) Message {
	before, count := tx.DB.Writes(), len(c.Flags)
	for _, flag := range c.Flags {
		if !flag.In(change.Add) && (change.Replace || flag.In(change.Remove)) {
			tx.setFlag(m.ID, c, flag, false)
			count--
		}
	}
	for i, flag := range change.Add {
		if flag.In(c.Flags) || flag.In(change.Add[:i]) {
			continue
		}
		tx.setFlag(m.ID, c, flag, true)
		if count >= maxFlags {
			tx.Fail(wire.TooLarge.Errorf("a message may have %d flags at most", maxFlags))
		}
		count++
	}
	if tx.DB.Writes() == before {
		return m
	}
	return tx.refile(m)
}
