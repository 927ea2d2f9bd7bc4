package watch

import (
	"slices"

	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/shelf"
)

// lineage is the Message-IDs of a message and of those above it, nearest first.
type lineage struct {
	names []string
	// broken says that the user lacks the last, so that there may be more.
	broken bool
}

func lineageOf(s device.Tx, m shelf.Message) lineage {
	const deepest = 1000
	l := lineage{names: []string{shelf.Identifier(m.ID, m.Head.Summary)}}
	for found := true; found && m.Head.Parent != "" && !slices.Contains(l.names, m.Head.Parent); {
		l.names = append(l.names, m.Head.Parent)
		m, found = s.Identified(m.Head.Parent, "")
		found = found && len(l.names) < deepest
		l.broken = !found
	}
	return l
}

// ends returns what is worth saving of a lineage: its nearest and its furthest.
func ends(names []string) []string {
	const each = 10
	if len(names) <= 2*each {
		return names
	}
	return slices.Concat(names[:each], names[len(names)-each:])
}

// follows reports whether a message with some names above it is in the watch's thread, if it has one.
func (r record) follows(names []string) bool {
	return r.Lineage == nil || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(r.Lineage, name) })
}
