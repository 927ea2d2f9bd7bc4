package imap

import (
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"

	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// maxFlags bounds the flags of one command.
const maxFlags = 100

// flagRecent belongs to a session, and not to a copy. IMAP4rev2 has dropped it.
const flagRecent imap.Flag = `\Recent`

var systemFlags = []imap.Flag{imap.FlagAnswered, imap.FlagFlagged, imap.FlagDeleted, imap.FlagSeen, imap.FlagDraft}

// parseFlags passes over \Recent, which tools that copy mail send back as they got it.
func parseFlags(given []imap.Flag) (flags []ua.Flag, _ error) {
	if len(given) > maxFlags {
		return nil, wire.TooLarge.Errorf("one command can have %d flags at most", maxFlags)
	}
	for _, text := range given {
		if strings.EqualFold(string(text), string(flagRecent)) {
			continue
		}
		flag, err := ua.ParseFlag(string(text))
		if err != nil {
			return nil, wire.Invalid.Wrap(err)
		}
		flags = append(flags, flag)
	}
	return flags, nil
}

// keywords are those that a client has been told of in a FLAGS response.
type keywords struct {
	list  []imap.Flag
	lower map[string]bool
}

// learn reports whether any of some flags is new.
func (k *keywords) learn(flags []ua.Flag) bool {
	if k.lower == nil {
		k.lower = map[string]bool{}
	}
	before := len(k.list)
	for _, flag := range flags {
		if flag.IsKeyword() && !k.lower[strings.ToLower(string(flag))] {
			k.lower[strings.ToLower(string(flag))] = true
			k.list = append(k.list, imap.Flag(flag))
		}
	}
	return len(k.list) > before
}

func (k *keywords) defined() []imap.Flag { return slices.Concat(systemFlags, k.list) }

// flags returns those of a copy as this client sees them.
func (f *selection) flags(c ua.Copy) []imap.Flag {
	flags := make([]imap.Flag, 0, len(c.Flags)+1)
	for _, flag := range c.Flags {
		flags = append(flags, imap.Flag(flag))
	}
	if !f.rev2 && f.Recent(c.Number) {
		flags = append(flags, flagRecent)
	}
	return flags
}

func joinFlags(flags []imap.Flag) string {
	words := make([]string, len(flags))
	for i, flag := range flags {
		words[i] = string(flag)
	}
	return strings.Join(words, " ")
}
