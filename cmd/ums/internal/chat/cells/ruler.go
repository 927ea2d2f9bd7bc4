package cells

import (
	"iter"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"example.org/ums/cmd/internal/cli"
)

// Ruler measures text as one terminal does. The zero one adds up the widths of code
// points, as terminals do unless they say otherwise.
type Ruler struct{ Method ansi.Method }

// Clusters yields what people take for the characters of a text, each with the
// width that it has in a [Line].
func (r Ruler) Clusters(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for rest := text; rest != ""; {
			cluster, _ := ansi.FirstGraphemeCluster(rest, r.Method)
			if rest = rest[len(cluster):]; !yield(cluster, r.Method.StringWidth(cli.Line(cluster))) {
				return
			}
		}
	}
}

// Width returns how many cells a line takes.
func (r Ruler) Width(l Line) (width int) {
	for _, s := range l {
		for _, w := range r.Clusters(s.text) {
			width += w
		}
	}
	return width
}

// Prefix returns the longest start of a text that fits a width.
func (r Ruler) Prefix(text string, width int) string {
	end := 0
	for cluster, w := range r.Clusters(text) {
		if width -= w; width < 0 {
			break
		}
		end += len(cluster)
	}
	return text[:end]
}

// clip returns as much of a line as fits a width, and whether that is all.
func (r Ruler) clip(l Line, width int) (Line, bool) {
	for i, s := range l {
		if fits := r.Prefix(s.text, width); fits != s.text {
			return Join(l[:i], Line{{fits, s.style}}), false
		}
		width -= r.Width(l[i : i+1])
	}
	return l, true
}

// Cut ends a line with an ellipsis if it is wider than a width.
func (r Ruler) Cut(l Line, width int) Line {
	if width < 1 {
		return nil
	}
	if _, whole := r.clip(l, width); whole {
		return l
	}
	l, _ = r.clip(l, width-1)
	return append(l, span{"…", l[len(l)-1].style})
}

// Fit cuts or pads a line to exactly a width.
func (r Ruler) Fit(l Line, width int) Line {
	l = r.Cut(l, width)
	return Join(l, Space(width-r.Width(l)))
}

// Spread puts two lines at the ends of a width. The left one gives way.
func (r Ruler) Spread(left, right Line, width int) Line {
	if len(right) > 0 {
		right = r.Cut(Join(Space(1), right), width)
	}
	return Join(r.Fit(left, width-r.Width(right)), right)
}

// Rule returns a horizontal line with a label near its start.
func (r Ruler) Rule(label Line, style Style, width int) Line {
	if len(label) > 0 {
		label = r.Cut(Join(style.Text("── "), label, Space(1)), width)
	}
	return Join(label, style.Text(strings.Repeat("─", max(width-r.Width(label), 0))))
}

// Rows parts a paragraph, after a space where it can, into rows that make it up
// exactly. Only the space that ends a row, or a row's only character, passes the width.
func (r Ruler) Rows(text string, width int) (rows []string) {
	var start, at, used int // The row so far is text[start:at].
	var gap, beforeGap int  // It can be ended at gap.
	for cluster, w := range r.Clusters(text) {
		hangs := cluster == " " && used <= width
		if used+w > width && !hangs && gap > start {
			rows, start, used = append(rows, text[start:gap]), gap, used-beforeGap
		}
		if used+w > width && !hangs && at > start {
			rows, start, used = append(rows, text[start:at]), at, 0
		}
		if at, used = at+len(cluster), used+w; cluster == " " {
			gap, beforeGap = at, used
		}
	}
	return append(rows, text[start:])
}

// Wrap breaks lines to fit a width.
func (r Ruler) Wrap(width int, lines ...Line) (wrapped []Line) {
	for _, rest := range lines {
		for _, text := range r.Rows(rest.Text(), width) {
			var row Line
			row, rest = rest.split(len(text))
			row, _ = row.split(len(strings.TrimSuffix(text, " ")))
			wrapped = append(wrapped, r.Cut(row, width))
		}
	}
	return wrapped
}

// Hang wraps lines to the right of a label, which only the first row has.
func (r Ruler) Hang(label Line, width int, lines ...Line) []Line {
	indent := r.Width(label)
	rows := r.Wrap(max(width-indent, 2), lines...)
	for i := range rows {
		rows[i], label = Join(label, rows[i]), Space(indent)
	}
	return rows
}
