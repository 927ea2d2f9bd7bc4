package chat

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"example.org/ums/cmd/ums/internal/chat/cells"
	"example.org/ums/cmd/ums/internal/chat/desk"
	"example.org/ums/cmd/ums/internal/chat/field"
	"example.org/ums/cmd/ums/internal/chat/scroll"
	"example.org/ums/tism"
	"example.org/ums/ua"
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
	// placed is set once it is known where the page opens.
	placed bool
	// marked has the posts of the window that have been marked as read, and swept
	// the last post at the time when all were.
	marked  map[tism.ID]bool
	swept   tism.ID
	present []ua.Attendee
	asked   time.Time
	asking  loader
}

func newConversation(m *model, t topic, at desk.Anchor) *conversation {
	c := &conversation{timeline: timeline{m: m}, topic: t, input: m.inputFor(t), placed: true, marked: map[tism.ID]bool{}}
	c.source = func(ctx context.Context, around desk.Anchor, reach int) (desk.Window, error) {
		return m.desk.Window(ctx, t.Place, around, reach)
	}
	switch {
	case c.inThread():
		c.source, c.waiting = m.desk.Thread(t.Place, t.thread).Window, "Looking for the thread's posts."
	case at != desk.Anchor{}:
		c.view.Seek(at, true)
	default:
		c.placed = false
		ask(m, func(ctx context.Context) (desk.Anchor, error) { return m.desk.FirstUnread(ctx, t.Place) }, func(first desk.Anchor, err error) {
			if c.placed = true; !m.failed(err) {
				c.view.MarkUnread(first.ID)
				c.view.Seek(first, false)
			}
		})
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
	if c.placed {
		c.load(changed, c.noteUnread)
	}
	if c.loaded && c.watched() {
		c.markRead()
	}
	if c.asking.due(!c.asking.running && time.Since(c.asked) > presenceEvery) {
		ask(c.m, func(ctx context.Context) ([]ua.Attendee, error) { return c.m.desk.Present(ctx, c.topic.Place) }, func(present []ua.Attendee, _ error) {
			c.asking.done()
			c.present, c.asked = present, time.Now() // Where nobody can be asked, nobody is shown.
		})
	}
}

// noteUnread moves the unread line to what has come while the user was not looking.
func (c *conversation) noteUnread(before []desk.Post) {
	unread := func(p desk.Post) bool { return p.Unread && !c.marked[p.ID] }
	first := slices.IndexFunc(c.view.Posts(), unread)
	if following := c.watched() && c.view.AtEnd(); first >= 0 && c.loaded && !following && !slices.ContainsFunc(before, unread) {
		c.view.MarkUnread(c.view.Posts()[first].ID)
	}
	marked := map[tism.ID]bool{}
	for _, p := range c.view.Posts() {
		marked[p.ID] = c.marked[p.ID] && p.Unread
	}
	c.marked = marked
}

// markRead marks what is on the screen. At the end of a shared target it marks all
// before too, which it does not do to anyone's mail.
func (c *conversation) markRead() {
	m, place, shown := c.m, c.topic.Place, c.view.Shown()
	var fresh []tism.ID
	for _, p := range shown {
		if p.Unread && !c.marked[p.ID] {
			fresh, c.marked[p.ID] = append(fresh, p.ID), true
		}
	}
	if len(fresh) > 0 {
		m.act("", func(context.Context) error { return m.desk.MarkRead(place, fresh...) })
	} else if len(shown) > 0 && m.busy == 0 && place.Kind == desk.Shared && !c.inThread() && c.view.AtEnd() && m.list.about(place).Unread > 0 {
		if last := shown[len(shown)-1].Anchor(); last.ID != c.swept {
			c.swept = last.ID
			show(m, func(ctx context.Context) (struct{}, error) { return struct{}{}, m.desk.MarkReadUpTo(ctx, place, last) }, func(struct{}) {})
		}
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
	var label cells.Line
	switch answering := c.input.answering; {
	case answering != nil:
		label = cells.Join(cells.Plain.Text("answering "), scroll.Author(*answering), cells.Faint.Text(": "+scroll.Gist(*answering)))
	case c.input.slow:
		label = cells.Faint.Text("sending…")
	case c.loaded && !c.view.AtEnd():
		label = cells.Cyan.Text("↓ more below")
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
