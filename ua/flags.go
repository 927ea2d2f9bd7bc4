package ua

import (
	"slices"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/folder"
	"example.org/ums/ua/internal/shelf"
)

// Flag is a mark on a copy of a message, spelled as in IMAP: one of those below,
// or a keyword of the user's. Letter case does not tell two apart.
type Flag = shelf.Flag

// The flags that have a meaning of their own.
const (
	Seen     Flag = shelf.Seen
	Flagged  Flag = shelf.Flagged
	Answered Flag = shelf.Answered
	Deleted  Flag = shelf.Deleted
	Drafted  Flag = shelf.Drafted
)

// ParseFlag reads one of those, in any letter case, or a keyword: an IMAP atom.
func ParseFlag(text string) (Flag, error) { return shelf.ParseFlag(text) }

func parseFlags(flags []Flag) (parsed []Flag, _ error) {
	for _, flag := range flags {
		flag, err := ParseFlag(string(flag))
		if err != nil {
			return nil, err
		}
		parsed = append(parsed, flag)
	}
	return parsed, nil
}

// FlagChange says which flags to Add and which to Remove. With Replace, all that
// are not added are removed.
type FlagChange = shelf.FlagChange

// SetFlag puts a flag on all the copies of messages, or takes it off.
func (a *Agent) SetFlag(flag Flag, on bool, ids ...tism.ID) error {
	flags, err := parseFlags([]Flag{flag})
	if err != nil {
		return err
	}
	change := FlagChange{Remove: flags}
	if on {
		change = FlagChange{Add: flags}
	}
	return folder.ChangeMany(a.device, ids, func(s folder.Tx, some []tism.ID) error {
		for _, id := range some {
			m, _ := s.Message(id)
			for _, c := range slices.Clone(m.Copies) {
				m = s.ChangeFlags(m, c, change)
			}
		}
		return nil
	})
}

// ChangeFlags changes the flags of copies in a folder.
func (a *Agent) ChangeFlags(in FolderID, numbers []Number, change FlagChange) (err error) {
	if change.Add, err = parseFlags(change.Add); err != nil {
		return err
	}
	return folder.InSteps(a.device, numbers, func(s folder.Tx, some []Number) error {
		for _, n := range some {
			if m, c, ok := s.Numbered(in, n); ok {
				s.ChangeFlags(m, c, change)
			}
		}
		return nil
	})
}
