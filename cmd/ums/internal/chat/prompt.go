package chat

import (
	"context"
	"strings"

	tea "charm.land/bubbletea/v2"

	"example.org/ums/cmd/ums/internal/chat/cells"
	"example.org/ums/cmd/ums/internal/chat/field"
	"example.org/ums/cmd/ums/internal/chat/files"
)

// prompt is a question at the foot of the screen. It has either yes or take.
type prompt struct {
	m        *model
	question string
	yes      func()
	take     func(answer string)
	field    field.Field
	// path says that the answer is one, which Tab completes.
	path bool
}

// confirm asks before something that is hard to undo.
func (m *model) confirm(question string, yes func()) {
	m.prompt = &prompt{m: m, question: question, yes: yes}
}

// askFor asks for a line of text, and offers one to start from.
func (m *model) askFor(question, offer string, take func(string)) {
	m.prompt = &prompt{m: m, question: question, take: take}
	m.prompt.field.Set(offer)
}

func (m *model) askForPath(question, offer string, take func(string)) {
	m.askFor(question, offer, take)
	m.prompt.path = true
}

func (p *prompt) press(key tea.KeyPressMsg) {
	m, name := p.m, key.String()
	switch {
	case p.yes != nil:
		if m.prompt = nil; name == "y" || name == "Y" {
			p.yes()
		}
	case name == "esc" || name == "ctrl+c":
		m.prompt = nil
	case name == "enter":
		if m.prompt = nil; !p.field.Blank() {
			p.take(strings.TrimSpace(p.field.Text()))
		}
	case name == "tab" && p.path:
		typed := p.field.Text()
		show(m, func(context.Context) (string, error) { return files.Complete(typed), nil }, func(longer string) {
			if p.field.Text() == typed {
				p.field.Set(longer)
			}
		})
	default:
		m.failed(p.field.Press(key))
	}
}

func (p *prompt) hints() []hint {
	switch {
	case p.yes != nil:
		return []hint{{"y", "yes"}, {"any other key", "no"}}
	case p.path:
		return []hint{{"enter", "ok"}, {"tab", "complete"}, {"esc", "cancel"}}
	}
	return []hint{{"enter", "ok"}, {"esc", "cancel"}}
}

func (p *prompt) draw(width, height int) picture {
	if p.yes != nil {
		rows := p.m.ruler.Wrap(width, cells.Bold.Text(p.question+" [y/n]"))
		return picture{lines: rows[:min(len(rows), max(height, 1))]}
	}
	label := p.question
	if label != "/" {
		label += " "
	}
	return p.m.labelled(p.m.ruler.Cut(cells.Bold.Text(label), width/2), &p.field, width, min(height, 3), true)
}

// labelled draws a field to the right of a label.
func (m *model) labelled(label cells.Line, f *field.Field, width, height int, focused bool) (p picture) {
	indent := m.ruler.Width(label)
	lines, cursor := f.Draw(m.ruler, width-indent, height)
	for _, line := range lines {
		p.add(cells.Join(label, line))
		label = cells.Space(indent)
	}
	if cursor.X += indent; focused {
		p.cursor = &cursor
	}
	return p
}
