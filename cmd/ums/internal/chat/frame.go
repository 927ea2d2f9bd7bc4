package chat

import (
	"fmt"
	"image"
	"strings"

	tea "charm.land/bubbletea/v2"

	"example.org/ums/cmd/ums/internal/chat/cells"
)

// The list stands beside the page from this width, and below it takes the page's place.
const sideBySide = 64

// picture is part of the screen, with the cursor if that is in it.
type picture struct {
	lines  []cells.Line
	cursor *image.Point
}

func (p *picture) add(lines ...cells.Line) { p.lines = append(p.lines, lines...) }

// stack adds another picture below.
func (p *picture) stack(below picture) {
	if c := below.cursor; c != nil {
		p.cursor = &image.Point{c.X, c.Y + len(p.lines)}
	}
	p.add(below.lines...)
}

// fit gives a picture a height. What is too much goes from the top, as far as the
// cursor needs that, and then from the foot.
func (p picture) fit(height int) picture {
	height = max(height, 0)
	if c := p.cursor; c != nil && c.Y >= height {
		p.lines, p.cursor = p.lines[c.Y-height+1:], &image.Point{c.X, height - 1}
	}
	lines := make([]cells.Line, height)
	copy(lines, p.lines)
	if p.lines = lines; height == 0 {
		p.cursor = nil
	}
	return p
}

// hint is a key, and what it does.
type hint struct{ key, does string }

var dot = cells.Faint.Text(" · ")

func (m *model) draw() (frame picture) {
	const leastPage = 3 // The bars give way to it.
	var foot picture
	if m.notice != nil {
		rows := m.ruler.Wrap(m.width, m.notice)
		foot.add(rows[:min(len(rows), max(m.height/4, 1))]...)
	}
	if m.prompt != nil {
		foot.stack(m.prompt.draw(m.width, m.height/3))
	}
	if m.height-len(foot.lines) > leastPage+1 {
		foot.add(m.hintLine())
	}
	if m.height-len(foot.lines) > leastPage {
		frame.add(m.titleBar())
	}
	frame.stack(m.middle(m.height - len(frame.lines) - len(foot.lines)))
	frame.stack(foot)
	frame = frame.fit(m.height)
	for i, line := range frame.lines {
		frame.lines[i] = m.ruler.Cut(line, m.width)
	}
	return frame
}

// covered reports whether the list hides the page.
func (m *model) covered() bool { return m.list.focused && m.width < sideBySide }

func (m *model) middle(height int) picture {
	side := 0
	switch {
	case m.covered():
		return picture{lines: m.list.draw(m.width, height)}.fit(height)
	case m.width >= sideBySide:
		side = min(m.width/4, 32) + 1
	}
	p := m.page().draw(m.width-side, height).fit(height)
	if m.list.focused || m.prompt != nil {
		p.cursor = nil
	} else if p.cursor != nil {
		p.cursor.X += side
	}
	if side > 0 {
		for i, line := range (picture{lines: m.list.draw(side-1, height)}).fit(height).lines {
			p.lines[i] = cells.Join(m.ruler.Fit(line, side-1), cells.Faint.Text("│"), p.lines[i])
		}
	}
	return p
}

func (m *model) titleBar() cells.Line {
	var state cells.Line
	switch t := m.reports.transfer.Load(); {
	case m.refused != nil:
		state = cells.Bold.Text("REFUSED BY THE SERVER")
	case !m.online:
		state = cells.Bold.Text("OFFLINE, retrying")
	case t != nil && !t.Ended && t.Total > 0:
		state = cells.Plain.Textf("%s %d%%", t.Phase, 100*t.Done/t.Total)
	case m.width >= sideBySide:
		state = m.ruler.Cut(cells.Plain.Text(string(m.desk.Address())), m.width/3)
	}
	if elsewhere := m.list.unreadElsewhere(); elsewhere > 0 && m.width < sideBySide {
		state = cells.Separated(dot, cells.Bold.Textf("%s unread", count(elsewhere)), state)
	}
	return m.ruler.Spread(cells.Join(cells.Space(1), m.page().title()), cells.Join(state, cells.Space(1)), m.width).Highlighted()
}

// hintLine has as many of the keys that matter now as fit, and always the one for help.
func (m *model) hintLine() (line cells.Line) {
	show := func(h hint) cells.Line {
		return cells.Join(cells.Bold.Text(" "+h.key), cells.Faint.Text(" "+h.does+" "))
	}
	hints, help := m.page().hints(), show(hint{"F1", "help"})
	if m.prompt != nil {
		hints, help = m.prompt.hints(), nil
	} else if m.list.focused {
		hints = m.list.hints()
	}
	for _, h := range hints {
		if longer := cells.Join(line, show(h)); m.ruler.Width(longer)+m.ruler.Width(help) < m.width {
			line = longer
		}
	}
	return m.ruler.Spread(line, help, m.width)
}

func count(n int) string {
	if n > 999 {
		return "999+"
	}
	return fmt.Sprint(n)
}

func (m *model) View() tea.View {
	lines := make([]string, len(m.frame.lines))
	for i, line := range m.frame.lines {
		lines[i] = line.String()
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen, view.ReportFocus = true, true
	if c := m.frame.cursor; c != nil {
		view.Cursor = tea.NewCursor(max(min(c.X, m.width-1), 0), c.Y)
	}
	return view
}
