package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"example.org/ums/cmd/ums/internal/chat/field"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

// patience is how long a sending may take before the screen mentions it.
const patience = 300 * time.Millisecond

// input is what the user is writing in one conversation.
type input struct {
	m         *model
	place     desk.Place
	field     field.Field
	answering *desk.Post
	// sending has the lines that are not yet on disk, in order.
	sending []saying
	slow    bool
}

// saying is a line that was entered, as it was typed and as it goes.
type saying struct {
	typed     string
	answering *desk.Post
	line      ua.Line
}

func (m *model) inputFor(t topic) *input {
	if m.inputs[t] == nil {
		m.inputs[t] = &input{m: m, place: t.Place, field: field.Field{Multiline: true}}
	}
	return m.inputs[t]
}

// unsent names somewhere that the user has begun to write to, if there is such a place.
func (m *model) unsent() string {
	for t, in := range m.inputs {
		if !in.field.Blank() {
			return t.Name
		}
	}
	for _, letter := range m.letters {
		if letter.written() && !letter.sending {
			return letter.addressee()
		}
	}
	return ""
}

// write applies a key to the input.
func (c *conversation) write(key tea.KeyPressMsg) {
	in := c.input
	switch key.String() {
	case "enter":
		c.enter()
	case "ctrl+j", "alt+enter", "shift+enter":
		c.m.failed(in.field.Insert("\n"))
	case "up":
		if !in.field.Step(-1) {
			c.view.Step(0)
		}
	case "down":
		in.field.Step(1)
	case "pgup", "pgdown":
		c.move(key)
	case "tab", "shift+tab":
		c.m.list.focus()
	case "ctrl+o":
		c.m.edit(&in.field)
	case "ctrl+t":
		c.letter().askAttachment()
	case "esc":
		switch {
		case in.answering != nil:
			in.answering = nil
		case !c.inThread() && !c.view.AtEnd():
			c.view.Follow(false)
		default:
			c.m.back()
		}
	default:
		c.m.failed(in.field.Press(key))
	}
}

// parent returns the post that the input answers: the chosen one, or a thread's last.
func (c *conversation) parent() tism.ID {
	switch posts := c.view.Posts(); {
	case c.input.answering != nil:
		return c.input.answering.ID
	case c.inThread() && len(posts) > 0:
		return posts[len(posts)-1].ID
	}
	return c.topic.thread
}

// letter moves what has been typed into a mail, which can have a subject and files.
func (c *conversation) letter() *composer {
	var key letterKey
	switch parent := c.parent(); {
	case parent == tism.ID{}:
		key.to = desk.Listed(c.topic.Name)
	case c.topic.Kind == desk.Shared:
		key.answers = desk.Original{ID: parent, In: c.topic.Name}
	default:
		key.answers.ID = parent
	}
	letter := c.m.compose(key)
	if in := c.input; !in.field.Blank() {
		letter.body.Set(strings.TrimSuffix(in.field.Text()+"\n"+letter.body.Text(), "\n"))
		in.field.Set("")
	}
	c.input.answering = nil
	return letter
}

func (c *conversation) enter() {
	in, typed := c.input, c.input.field.Text()
	if in.field.Blank() {
		return
	}
	in.field.Set("")
	if line, ok := asCommand(typed); ok {
		c.m.run(line, func() { in.restore(typed) })
		return
	}
	text := strings.TrimRight(typed, " \t\n")
	if strings.HasPrefix(text, "//") && !strings.Contains(text, "\n") {
		text = text[1:]
	}
	in.sending = append(in.sending, saying{typed, in.answering, ua.Line{Text: text, Parent: c.parent()}})
	in.answering = nil
	if c.view.Follow(false); len(in.sending) == 1 {
		in.send()
	}
	c.view.MarkUnread(tism.ID{})
}

// send sends the first line that waits, and then the next. If one fails, it and
// those behind it go back into the field.
func (in *input) send() {
	first, done := in.sending[0], false
	in.m.after(patience, func() { in.slow = in.slow || !done })
	change(in.m, func(ctx context.Context) (struct{}, error) {
		return struct{}{}, in.m.desk.Say(ctx, in.place, first.line)
	}, func(_ struct{}, err error) {
		if done, in.slow = true, false; err != nil {
			in.m.failed(fmt.Errorf("not sent to %s: %w; your text is kept", in.place.Name, err))
			for _, s := range slices.Backward(in.sending) {
				in.restore(s.typed)
			}
			in.sending, in.answering = nil, first.answering
		} else if in.sending = in.sending[1:]; len(in.sending) > 0 {
			in.send()
		}
	})
}

// restore puts text back, before whatever has been typed since.
func (in *input) restore(text string) {
	if since := in.field.Text(); since != "" {
		text += "\n" + since
	}
	in.field.Set(text)
}
