package chat

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"example.org/ums/ua/desk"
)

// press gives a key to the prompt, the list or the page, unless it means the same everywhere.
func (m *model) press(key tea.KeyPressMsg) {
	m.notice, m.blurred = nil, false
	if m.prompt != nil {
		m.prompt.press(key)
		return
	}
	switch key.String() {
	case "ctrl+c":
		m.quit()
	case "ctrl+z":
		m.commands = append(m.commands, tea.Suspend)
	case "ctrl+l":
		m.commands = append(m.commands, tea.ClearScreen)
	case "f1", "ctrl+g":
		m.help()
	case "ctrl+f":
		m.askFor("Search for:", "", m.search)
	case "ctrl+n", "alt+down":
		m.list.openNext(1, anyListing)
	case "ctrl+p", "alt+up":
		m.list.openNext(-1, anyListing)
	case "alt+a":
		if c, ok := m.page().(*conversation); ok && c.missed() > 0 {
			c.seekUnread(desk.Earliest)
		} else {
			m.list.openNext(1, unreadListing)
		}
	default:
		if m.list.focused {
			m.list.press(key)
		} else {
			m.page().press(key)
		}
	}
}

// browse has the keys of every place where letters are not being typed.
func (m *model) browse(key tea.KeyPressMsg) {
	switch key.String() {
	case "esc":
		m.back()
	case "tab", "shift+tab", "left":
		m.list.focus()
	case "?":
		m.help()
	case "m":
		m.compose(letterKey{})
	case "/", ":":
		m.askCommand("")
	case "q":
		if len(m.pages) > 1 && !m.list.focused {
			m.back()
		} else {
			m.confirm("Quit?", m.quit)
		}
	}
}

// paste puts text where it can be looked at before it goes anywhere.
func (m *model) paste(text string) {
	m.keys.release(m)
	switch f := m.page().typing(); {
	case m.prompt != nil:
		m.failed(m.prompt.field.Insert(text))
	case f != nil:
		if c, ok := m.page().(*conversation); ok {
			c.view.Deselect()
		}
		m.list.focused = false
		m.failed(f.Insert(text))
	default:
		m.say("There is nowhere to paste here; m starts a mail, and / a command.")
	}
}

// pasteGap is longer than the time between pasted keys, and shorter than that
// between typed ones.
const pasteGap = 30 * time.Millisecond

// pasteGuard is for terminals that do not mark what is pasted. It holds back an
// Enter that would send, and makes it a line break if more text is on its heels.
type pasteGuard struct {
	holding, pasting bool
	keys             int // counts them, so that a timer knows if it is the last
}

func (g *pasteGuard) press(m *model, key tea.KeyPressMsg) {
	g.keys++
	text := key.Text
	switch key.String() {
	case "enter", "ctrl+j":
		text = "\n"
	case "tab":
		text = "\t"
	}
	c, _ := m.page().(*conversation)
	writing := c != nil && c.writing() && m.prompt == nil
	switch {
	case writing && text != "" && (g.holding || g.pasting):
		if g.holding && key.String() != "ctrl+j" {
			text = "\n" + text
		}
		g.holding, g.pasting = false, true
		m.failed(c.input.field.Insert(text))
	case writing && key.String() == "enter":
		g.holding = true
	default:
		g.release(m)
		m.press(key)
		return
	}
	keys := g.keys
	m.after(pasteGap, func() {
		if g.keys == keys {
			g.release(m)
		}
	})
}

// release lets an Enter that was held back take effect.
func (g *pasteGuard) release(m *model) {
	held := g.holding
	if g.holding, g.pasting = false, false; held {
		m.press(tea.KeyPressMsg{Code: tea.KeyEnter})
	}
}
