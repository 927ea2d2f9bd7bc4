package chat

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"example.org/ums/cmd/ums/internal/chat/cells"
	"example.org/ums/cmd/ums/internal/chat/field"
	"example.org/ums/cmd/ums/internal/chat/scroll"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

// presenceEvery is how often the server is asked who is online.
const presenceEvery = 4 * time.Second

// topic is a conversation or, with a post, the thread in it which has that post.
type topic struct {
	desk.Place
	thread tism.ID
}

// conversation is the page of a shared target, of a person, or of a thread in either.
type conversation struct {
	timeline
	topic topic
	input *input
	// placing is set while the first unread post is looked for.
	placing bool
	// marked has the posts of the window that have been marked as read.
	marked map[tism.ID]bool
	// behind counts the unread posts that are off the screen.
	behind  int
	present []ua.Attendee
	asked   time.Time
	asking  loader
}

func newConversation(m *model, t topic, at desk.Anchor) *conversation {
	c := &conversation{timeline: timeline{errands: m.errands()}, topic: t, input: m.inputFor(t), marked: map[tism.ID]bool{}}
	c.source = func(ctx context.Context, around desk.Anchor, reach int) (desk.Window, error) {
		return m.desk.Window(ctx, t.Place, around, reach)
	}
	switch {
	case c.inThread():
		c.source, c.waiting = m.desk.Thread(t.Place, t.thread).Window, "Looking for the thread's posts."
	case at != desk.Anchor{}:
		c.view.Seek(at, true)
	default:
		c.seekUnread(desk.Earliest)
	}
	return c
}

func (c *conversation) inThread() bool { return c.topic.thread != tism.ID{} }

// writing reports whether keys go to the input, and not to a post or the list.
func (c *conversation) writing() bool { return !c.view.Choosing() && !c.m.list.focused }

func (c *conversation) typing() *field.Field { return &c.input.field }

// watched reports whether the user can be taken to see what the page shows.
func (c *conversation) watched() bool { return !c.m.blurred && !c.m.covered() }

func (c *conversation) tend(changed bool) {
	if !c.placing {
		c.load(changed, c.noteUnread)
	} else if changed {
		c.loader.outdated = true
	}
	if c.loaded && c.watched() && !c.placing && !c.view.Moving() {
		c.markRead()
	}
	if c.asking.due(!c.asking.running && time.Since(c.asked) > presenceEvery) {
		fetch(c.errands, func(ctx context.Context) ([]ua.Attendee, error) { return c.m.desk.Present(ctx, c.topic.Place) }, func(present []ua.Attendee, _ error) {
			c.asking.done()
			c.present, c.asked = present, time.Now() // Where nobody can be asked, nobody is shown.
		})
	}
}

func (c *conversation) title() cells.Line {
	if c.inThread() {
		return cells.Join(cells.Plain.Text("thread in "), cells.Bold.Text(c.topic.Name))
	}
	return cells.Separated(dot, cells.Bold.Text(c.topic.Name), cells.Plain.Text(c.m.list.about(c.topic.Place).Topic))
}

// facts returns the lines above the posts: who else can read them, and who is online.
func (c *conversation) facts(width int) (lines []cells.Line) {
	var warnings, names cells.Line
	for _, fact := range c.m.list.about(c.topic.Place).Facts() {
		warnings = cells.Separated(dot, warnings, cells.Magenta.Text(fact))
	}
	if warnings != nil {
		lines = c.m.ruler.Hang(cells.Space(1), width, warnings)
	}
	for _, a := range c.present[:min(len(c.present), width)] {
		names = cells.Separated(cells.Faint.Text(", "), names, scroll.Name(string(a.Address), a.Trust, cells.Faint))
		if a.Away != "" {
			names = cells.Join(names, cells.Faint.Text(" (away)"))
		}
	}
	switch {
	case names == nil:
	case c.topic.Kind == desk.Person:
		lines = append(lines, cells.Join(cells.Green.Text(" ● online "), names))
	default:
		lines = append(lines, cells.Join(cells.Green.Textf(" ● %d online ", len(c.present)), names))
	}
	return lines
}

func (c *conversation) draw(width, height int) (p picture) {
	c.countUnread()
	var label cells.Line
	switch answering := c.input.answering; {
	case answering != nil:
		label = cells.Join(cells.Plain.Text("answering "), scroll.Author(*answering), cells.Faint.Text(": "+scroll.Gist(*answering)))
	case c.input.slow:
		label = cells.Faint.Text("sending…")
	case c.view.Window().Partial:
		label = cells.Faint.Text("looking for later answers…")
	case c.loaded && !c.view.AtEnd():
		label = cells.Cyan.Text("↓ more below")
	case c.missed() > 0:
		label = cells.Cyan.Textf("↑ %d unread: alt+a goes there, /read marks all", c.missed())
	}
	foot := picture{lines: []cells.Line{c.m.ruler.Rule(label, cells.Faint, width)}}
	foot.stack(c.m.labelled(cells.Bold.Text("> "), &c.input.field, width, height/3, c.writing()))
	if facts := c.facts(width); height-len(foot.lines) > len(facts) {
		p.add(facts...)
	}
	empty := "Nothing has been said here yet."
	if t := c.m.list.about(c.topic.Place).Target; t != nil && t.Owner {
		empty += " /invite ADDRESS brings someone in."
	}
	p.stack(c.posts(width, height-len(p.lines)-len(foot.lines), empty))
	p.stack(foot)
	return p
}

func (c *conversation) hints() []hint {
	if p, chosen := c.view.Selected(); chosen {
		return slices.Concat(postHints(p), []hint{{"t", "thread"}, {"enter", "read"}, {"esc", "write"}, {"↑↓", "choose"}})
	}
	var hints []hint
	switch {
	case c.input.answering != nil:
		hints = []hint{{"esc", "do not answer"}}
	case c.inThread():
		hints = []hint{{"esc", "back"}}
	case !c.view.AtEnd():
		hints = []hint{{"esc", "to the end"}}
	}
	if c.input.field.Blank() {
		return append(hints, hint{"↑", "posts"}, hint{"tab", "list"}, hint{"/", "commands"}, hint{"ctrl+f", "search"}, hint{"pgup", "scroll"}, hint{"ctrl+t", "attach"})
	}
	if names := matchingCommands(c.input.field.Text()); names != nil {
		return names
	}
	return slices.Concat([]hint{{"enter", "send"}}, hints, []hint{{"ctrl+j", "new line"}, {"ctrl+o", "editor"}, {"ctrl+t", "attach"}})
}

func (c *conversation) press(key tea.KeyPressMsg) {
	p, chosen := c.view.Selected()
	switch name := key.String(); {
	case !c.view.Choosing():
		c.write(key)
	case name == "esc" || name == "i" || (name == "down" || name == "j") && !c.view.Step(1):
		c.view.Deselect()
	case name == "down" || name == "j" || c.move(key) || !chosen:
	case name == "r":
		c.input.answering = &p
		c.view.Deselect()
	case name == "p" && p.Answers != nil && p.Answers.In == p.In:
		c.seek(p.Answers.Anchor())
	case name == "t" && c.inThread():
	case !c.m.handle(p, key):
		c.m.browse(key)
	}
}
