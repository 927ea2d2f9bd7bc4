package chat

import (
	"strings"

	"example.org/ums/cmd/ums/internal/chat/cells"
)

// section is a part of the help.
type section struct {
	heading string
	keys    []hint
}

var keyHelp = []section{
	{"Anywhere", []hint{
		{"tab", "to the list of conversations, and back"},
		{"ctrl+n ctrl+p", "the next or previous conversation"},
		{"alt+a", "on to what is unread, here or in the next one"},
		{"ctrl+f", "search"},
		{"esc", "back"},
		{"F1 ctrl+g", "this help"},
		{"ctrl+c", "quit"},
	}},
	{"Writing in a conversation", []hint{
		{"enter", "send; what you paste waits for it"},
		{"ctrl+j", "a new line; so does alt+enter"},
		{"ctrl+o", "go on in $EDITOR"},
		{"ctrl+t", "attach a file"},
		{"pgup pgdown", "scroll"},
		{"↑", "choose a post"},
	}},
	{"On a post or a mail", []hint{
		{"↑ ↓ home end", "choose another; also k j g G"},
		{"enter", "read all of it"},
		{"r R", "reply; reply to all"},
		{"t p", "its thread; the post that it answers"},
		{"s", "save its files"},
		{"J", "join by its invite"},
		{"A B", "accept its sender; block them"},
		{"X", "retract it, for everyone"},
		{"E D I", "move mail to archive, trash or inbox"},
		{"U", "in a folder: mark as unread, or read"},
		{"m /", "a new mail; a command"},
	}},
	{"Writing a mail", []hint{
		{"tab", "the next field"},
		{"ctrl+s", "send"},
		{"ctrl+t ctrl+r", "attach a file; remove the last"},
		{"ctrl+o", "go on in $EDITOR"},
		{"esc ctrl+x", "put it aside; throw it away"},
	}},
}

var markHelp = section{"Marks", []hint{
	{"[unsigned]", "and any other red word before a name: it is not verified; enter says why"},
	{"via", "who posted it, where that is not its author"},
	{"in the outbox", "on this device only, and goes when it can"},
	{"queued", "with your server"},
	{"✓ ✗", "delivered; failed"},
	{"┌ +", "what a post answers; a file"},
}}

func (m *model) help() {
	if r, ok := m.page().(*reader); ok && r.name == "help" {
		m.back()
		return
	}
	m.push(&reader{errands: m.errands(), name: "help", set: setHelp})
}

func setHelp(ruler cells.Ruler, width int) (rows []cells.Line) {
	const column = 15
	slashed := section{heading: "Commands"}
	for _, c := range commands() {
		slashed.keys = append(slashed.keys, hint{"/" + c.name, strings.TrimPrefix(c.args+": "+c.does, ": ")})
	}
	for _, s := range append(keyHelp[:len(keyHelp):len(keyHelp)], slashed, markHelp) {
		rows = append(rows, cells.Bold.Text(s.heading))
		for _, h := range s.keys {
			rows = append(rows, ruler.Hang(ruler.Fit(cells.Cyan.Text(" "+h.key), column), width, cells.Plain.Text(h.does))...)
		}
		rows = append(rows, nil)
	}
	return rows
}
