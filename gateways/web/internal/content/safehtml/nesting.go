package safehtml

import (
	"slices"
	"strings"
)

// A browser opens each unclosed inline element again in every paragraph, so those have
// a bound of their own.
const (
	maxDepth  = 200
	maxInline = 16
)

// nesting has the open elements that need an end tag. Any that is closed with another
// gets its own end tag, so that a browser has no more open than this knows of.
type nesting struct {
	names   []string
	inlines int
}

// enter reports whether an element may start.
func (n *nesting) enter(name string, out *strings.Builder) bool {
	switch k := elements[name]; {
	case name == "td", name == "th", name == "tr":
		if table := n.innermost("table"); table >= 0 {
			n.unwind(table+1, out)
		}
	case k == forbidden:
		return false
	case k == void, k == loose:
	case len(n.names) == maxDepth, k == inline && n.inlines == maxInline:
		return false
	default:
		if n.names = append(n.names, name); k == inline {
			n.inlines++
		}
	}
	return true
}

// close reports whether an end tag ends anything.
func (n *nesting) close(name string, out *strings.Builder) bool {
	k := elements[name]
	if k != inline && k != block {
		return k == loose
	}
	at := n.innermost(name)
	if at < 0 || at < n.innermost("table") {
		return false
	}
	if k == block {
		n.unwind(at+1, out)
	} else {
		n.inlines--
	}
	n.names = slices.Delete(n.names, at, at+1)
	return true
}

func (n *nesting) innermost(name string) int {
	for at, open := range slices.Backward(n.names) {
		if open == name {
			return at
		}
	}
	return -1
}

func (n *nesting) unwind(depth int, out *strings.Builder) {
	for _, name := range slices.Backward(n.names[depth:]) {
		if out.WriteString("</" + name + ">"); elements[name] == inline {
			n.inlines--
		}
	}
	n.names = n.names[:depth]
}
