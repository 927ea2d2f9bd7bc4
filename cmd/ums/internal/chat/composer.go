package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/chat/cells"
	"example.org/ums/cmd/ums/internal/chat/field"
	"example.org/ums/cmd/ums/internal/chat/files"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
	"example.org/ums/ua/letter"
)

// letterKey tells the unsent mails apart: by whom each was begun to, or what it answers.
type letterKey struct {
	to      string
	answers desk.Original
}

// composer is the page on which a mail is written.
type composer struct {
	m                     *model
	key                   letterKey
	to, cc, subject, body field.Field
	focus                 *field.Field
	files                 []letter.Attachment
	// answer says where an answer goes. It is nil until that is known, and for a new mail.
	answer  *desk.Answer
	sending bool
}

// compose shows a mail to write, which is the one left unsent if there is one.
func (m *model) compose(key letterKey) *composer {
	c := m.letters[key]
	if c == nil {
		c = &composer{m: m, key: key, body: field.Field{Multiline: true}}
		c.to.Set(key.to)
		if c.focus = &c.body; key == (letterKey{}) {
			c.focus = &c.to
		}
		m.letters[key] = c
	}
	if c.answers() && c.answer == nil {
		show(m, func(ctx context.Context) (desk.Answer, error) { return m.desk.Answer(ctx, key.answers, time.Local) }, c.begin)
	}
	m.pages = slices.DeleteFunc(m.pages, func(p page) bool { return p == c })
	m.push(c)
	return c
}

func (c *composer) begin(a desk.Answer) {
	quote, _ := io.ReadAll(cli.Page(strings.NewReader(a.Quote))) // A string cannot fail.
	a.Quote = string(quote)
	if c.answer = &a; c.subject.Blank() {
		c.subject.Set(a.Subject)
	}
	if c.body.Text() == "" {
		c.body.Set(a.Quote)
		c.body.Rewind()
	}
}

func (c *composer) answers() bool { return c.key.answers != desk.Original{} }

func (c *composer) fields() []*field.Field {
	if c.answers() {
		return []*field.Field{&c.cc, &c.subject, &c.body}
	}
	return []*field.Field{&c.to, &c.cc, &c.subject, &c.body}
}

// written reports whether the mail has anything of the user's own.
func (c *composer) written() bool {
	given := cmp.Or(c.answer, &desk.Answer{})
	return len(c.files) > 0 || !c.body.Blank() && c.body.Text() != given.Quote || !c.subject.Blank() && c.subject.Text() != given.Subject
}

func (c *composer) addressee() string {
	if c.answer != nil {
		return strings.Join(c.answer.To, ", ")
	}
	return cmp.Or(c.to.Text(), "nobody yet")
}

func (c *composer) title() cells.Line {
	if c.answers() {
		return cells.Bold.Text("reply")
	}
	return cells.Bold.Text("new mail")
}

func (c *composer) tend(bool) {}
func (c *composer) closed()   {}

func (c *composer) typing() *field.Field {
	if c.sending {
		return nil
	}
	return c.focus
}

func (c *composer) hints() []hint {
	if c.sending {
		return []hint{{"esc", "go on while it is sent"}}
	}
	hints := []hint{{"ctrl+s", "send"}, {"tab", "next"}, {"ctrl+t", "attach"}, {"ctrl+o", "editor"}, {"esc", "close"}}
	if len(c.files) > 0 {
		hints = slices.Insert(hints, 1, hint{"ctrl+r", "remove file"})
	}
	return hints
}

func (c *composer) draw(width, height int) (p picture) {
	m := c.m
	label := func(name string) cells.Line { return cells.Faint.Textf(" %-9s", name) }
	header := func(name string, f *field.Field) { p.stack(m.labelled(label(name), f, width, 2, c.focus == f)) }
	if c.answers() {
		rows := m.ruler.Hang(label("To"), width, cells.Plain.Text(c.addressee()))
		p.add(rows[:min(len(rows), 3)]...)
	} else {
		header("To", &c.to)
	}
	header("Cc", &c.cc)
	header("Subject", &c.subject)
	for _, file := range c.files {
		p.add(cells.Join(label("File"), cells.Cyan.Text(file.Name)))
	}
	p.add(m.ruler.Rule(nil, cells.Faint, width))
	p.stack(m.labelled(cells.Space(1), &c.body, width, height-len(p.lines), c.focus == &c.body))
	return p
}

func (c *composer) press(key tea.KeyPressMsg) {
	switch name := key.String(); {
	case name == "esc":
		c.close()
	case c.sending:
	case name == "ctrl+s":
		c.send()
	case name == "ctrl+t":
		c.askAttachment()
	case name == "ctrl+r":
		c.files = c.files[:max(len(c.files)-1, 0)]
	case name == "ctrl+x":
		c.m.confirm("Throw this mail away?", c.discard)
	case name == "ctrl+o":
		c.focus = &c.body
		c.m.edit(&c.body)
	case (name == "enter" || name == "ctrl+j") && c.focus == &c.body:
		c.m.failed(c.body.Insert("\n"))
	case name == "tab", name == "enter", name == "down" && !c.focus.Step(1) && c.focus != &c.body:
		c.step(1)
	case name == "shift+tab", name == "up" && !c.focus.Step(-1) && c.focus != c.fields()[0]:
		c.step(-1)
	default:
		c.m.failed(c.focus.Press(key))
	}
}

func (c *composer) step(by int) {
	fields := c.fields()
	c.focus = fields[(slices.Index(fields, c.focus)+len(fields)+by)%len(fields)]
}

func (c *composer) close() {
	switch {
	case c.sending:
		c.m.back()
	case c.written():
		c.m.back()
		c.m.say("The mail is kept until you quit; /drafts brings it back.")
	default:
		c.discard()
	}
}

func (c *composer) discard() {
	delete(c.m.letters, c.key)
	c.m.pages = slices.DeleteFunc(c.m.pages, func(p page) bool { return p == c })
	c.m.changed = true
}

func (c *composer) askAttachment() { c.m.askForPath("Attach:", "", c.attach) }

func (c *composer) attach(path string) {
	ask(c.m, func(context.Context) (letter.Attachment, error) { return files.Attachment(path) }, func(file letter.Attachment, err error) {
		switch {
		case c.m.failed(err):
			c.m.askForPath("Attach:", path, c.attach)
		case c.sending || c.m.letters[c.key] != c:
			c.m.failed(fmt.Errorf("%s was not attached, since the mail had gone", file.Name))
		default:
			c.files = append(c.files, file)
		}
	})
}

func (c *composer) send() {
	m, key, to, cc := c.m, c.key, c.to.Text(), c.cc.Text()
	draft := ua.Draft{Subject: strings.TrimSpace(c.subject.Text()), Text: strings.NewReader(c.body.Text()), Attachments: slices.Clone(c.files)}
	switch {
	case !c.answers() && c.to.Blank():
		c.focus = &c.to
		m.failed(errors.New("say whom it is to"))
		return
	case !c.written():
		m.failed(errors.New("nothing is written yet"))
		return
	}
	c.sending = true
	m.say("Sending…")
	change(m, func(ctx context.Context) (sent ua.Outgoing, err error) {
		if draft.To, err = m.desk.Typed(to); err != nil {
			return sent, err
		}
		if draft.Cc, err = m.desk.Typed(cc); err != nil {
			return sent, err
		}
		return m.desk.Mail(ctx, draft, key.answers)
	}, func(sent ua.Outgoing, err error) {
		c.sending = false
		if err == nil && sent.ReachedNobody() {
			err = sent.Err()
		}
		if err != nil {
			m.quitting = false
			m.failed(fmt.Errorf("not sent: %w; the mail is kept, under /drafts", err))
			return
		}
		if c.discard(); sent.Status() == wire.Local {
			m.say("It is in the outbox, and goes as soon as it can.")
		} else if !m.failed(sent.Err()) {
			m.say("Sent.")
		}
	})
}
