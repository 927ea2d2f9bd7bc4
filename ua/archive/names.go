package archive

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"example.org/ums/keys"
	"example.org/ums/ua"
	"example.org/ums/ua/archive/internal/maildir"
)

// usualNames has what other programs call the standard folders.
var usualNames = map[ua.Folder][]string{
	ua.Inbox:   {"inbox"},
	ua.Drafts:  {"drafts", "draft"},
	ua.Sent:    {"sent", "sent items", "sent messages", "sent mail", "sent-mail", "sentmail"},
	ua.Archive: {"archive", "archives"},
	ua.Junk:    {"junk", "spam", "junk mail", "junk email", "junk e-mail", "bulk mail"},
	ua.Trash:   {"trash", "deleted items", "deleted messages", "bin"},
}

func standardFolder(name string) (ua.Folder, bool) {
	for folder, names := range usualNames {
		if slices.Contains(names, strings.ToLower(name)) {
			return folder, true
		}
	}
	return "", false
}

func isStandard(folder string) bool {
	return usualNames[ua.Folder(folder)] != nil || isScreening(folder)
}

// isScreening reports whether a name is that of a folder that ums fills itself.
func isScreening(name string) bool {
	return strings.EqualFold(name, string(ua.Requests)) || strings.EqualFold(name, string(ua.Refused))
}

// place is the name of a folder in an archive, by levels. The top has none.
type place []string

func (p place) below(levels ...string) place { return slices.Concat(p, levels) }

// folder returns where the mail of a place goes.
func (r *reading) folder(p place) string {
	if len(p) == 0 {
		return string(cmp.Or(r.Into, ua.Inbox))
	}
	levels := make([]string, len(p))
	for i, level := range p {
		levels[i] = mendLevel(level)
	}
	// Gmail keeps its standard folders one level down.
	if len(levels) == 2 && (levels[0] == "[Gmail]" || levels[0] == "[Google Mail]") {
		levels = levels[1:]
	}
	if standard, ok := standardFolder(levels[0]); ok && r.Into == "" {
		levels[0] = string(standard)
	} else if len(levels) == 1 && r.Into == "" && isScreening(levels[0]) {
		levels[0] += " (imported)"
	}
	return r.within(strings.Join(levels, "/"))
}

// within puts a name below the parent that was asked for, and shortens it if need be.
func (r *reading) within(name string) string {
	if r.Into != "" {
		name = string(r.Into) + "/" + name
	}
	if folder, err := ua.ParseFolder(name); err == nil {
		return string(folder)
	}
	const kept = 180
	return shorten(name, kept)
}

// shorten cuts a name, and ends it with a few characters that keep it apart from others.
func shorten(name string, length int) string {
	cut := strings.ToValidUTF8(name[:min(len(name), length)], "")
	return fmt.Sprintf("%s~%.6s", cut, keys.Sum("name", []byte(name)))
}

// mendLevel makes one level of a folder's name of any text.
func mendLevel(level string) string {
	if !utf8.ValidString(level) {
		level, _ = charmap.Windows1252.NewDecoder().String(level)
	}
	level = strings.Map(func(r rune) rune {
		if r == '/' || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return '_'
		}
		return r
	}, level)
	return cmp.Or(strings.TrimSpace(norm.NFC.String(level)), "_")
}

// escapedDot is how Dovecot's listescape writes a dot that parts no levels.
var escapedDot = regexp.MustCompile(`[\\%]2[eE]`)

// levelsOf returns what a directory's name adds to that of a folder.
func levelsOf(name string) (levels place) {
	switch {
	case name == "Local Folders":
		return nil
	case !strings.HasPrefix(name, "."):
		return place{stem(name)}
	}
	for level := range strings.SplitSeq(name[1:], ".") { // Maildir++
		levels = append(levels, maildir.DecodeName(escapedDot.ReplaceAllString(level, ".")))
	}
	return levels
}

// stem returns the name of the folder that a file or directory stands for.
func stem(name string) string {
	if namedAsMbox(name) || hasSuffix(name, ".sbd") {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	return maildir.DecodeName(name)
}
