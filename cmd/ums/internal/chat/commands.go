package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.org/ums/cmd/ums/internal/chat/cells"
	"example.org/ums/cmd/ums/internal/chat/scroll"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

// command is something that a line with a slash at its start does.
type command struct {
	name string
	// args has brackets if they can be left out.
	args, does string
	// shared says that it needs a shared target to be open.
	shared bool
	run    func(call)
}

// call is one use of a command.
type call struct {
	*model
	arg string
	// keep gives the user back the line that they typed.
	keep func()
}

func commands() []command {
	return []command{
		{name: "to", args: "NAME", does: "open a conversation, or begin one with an address", run: call.to},
		{name: "new", args: "NAME", does: "make a room", run: func(c call) { c.arrive("Made %s.", c.desk.NewRoom) }},
		{name: "join", args: "NAME-or-INVITE", does: "join an open target, or by a link", run: func(c call) { c.arrive("Joined %s.", c.desk.Join) }},
		{name: "invite", args: "ADDRESS...", does: "invite people to this target", shared: true, run: call.invite},
		{name: "who", does: "list its members, and who is online", shared: true, run: call.who},
		{name: "topic", args: "[TEXT]", does: "show its topic; set it if it is yours, or with - remove it", shared: true, run: call.setTopic},
		{name: "mail", args: "[TO]", does: "write a mail, with a subject", run: call.mail},
		{name: "attach", args: "PATH", does: "write a mail with a file", run: func(c call) { c.letterHere().attach(c.arg) }},
		{name: "drafts", does: "bring back the mails that you have not sent", run: call.drafts},
		{name: "search", args: "WORDS", does: "search all mail and chat", run: func(c call) { c.search(c.arg) }},
		{name: "read", does: "mark all of this conversation as read", run: call.markRead},
		{name: "help", does: "show this page", run: func(c call) { c.help() }},
		{name: "quit", does: "leave", run: func(c call) { c.quit() }},
	}
}

// asCommand returns what follows the slash of a command. Text of several lines is
// never one, nor is text that starts with two slashes.
func asCommand(typed string) (string, bool) {
	line, ok := strings.CutPrefix(typed, "/")
	return line, ok && !strings.HasPrefix(line, "/") && !strings.Contains(line, "\n")
}

// matchingCommands returns hints for the commands that some text could become.
func matchingCommands(typed string) (hints []hint) {
	line, ok := asCommand(typed)
	name, _, whole := strings.Cut(line, " ")
	for _, c := range commands() {
		if ok && (c.name == name || !whole && strings.HasPrefix(c.name, name)) {
			hints = append(hints, hint{"/" + c.name, strings.TrimSpace(c.args + " " + c.does)})
		}
	}
	for i := range hints {
		if len(hints) > 1 {
			hints[i].does = ""
		}
	}
	return hints
}

func (m *model) askCommand(start string) {
	m.askFor("/", start, func(line string) { m.run(line, func() { m.askCommand(line) }) })
}

func (m *model) run(line string, keep func()) {
	name, arg, _ := strings.Cut(strings.TrimSpace(line), " ")
	all, arg := commands(), strings.TrimSpace(arg)
	use := call{m, arg, keep}
	switch at := slices.IndexFunc(all, func(c command) bool { return c.name == name }); {
	case at < 0:
		use.fails(fmt.Errorf("there is no command /%.20s; F1 lists them, and // starts a post with a slash", name))
	case arg == "" && all[at].args != "" && all[at].args[0] != '[':
		use.fails(fmt.Errorf("write /%s %s", name, all[at].args))
	case all[at].shared && m.here().Kind != desk.Shared:
		use.fails(fmt.Errorf("/%s is for a room or another shared target; open one first", name))
	default:
		all[at].run(use)
	}
}

func (c call) fails(err error) bool {
	if c.failed(err) {
		c.keep()
	}
	return err != nil
}

// perform is [model.act] for a command about the open conversation.
func (c call) perform(done string, work func(context.Context, desk.Place) error) {
	place := c.here()
	change(c.model, func(ctx context.Context) (string, error) { return done, work(ctx, place) }, func(done string, err error) {
		if !c.fails(err) {
			c.say(done)
		}
	})
}

// arrive opens the place that some work makes of the argument.
func (c call) arrive(done string, work func(context.Context, string) (desk.Place, error)) {
	change(c.model, func(ctx context.Context) (desk.Place, error) { return work(ctx, c.arg) }, func(place desk.Place, err error) {
		if c.fails(err) {
			return
		}
		if c.open(place, desk.Anchor{}); done != "" {
			c.say(fmt.Sprintf(done, place.Name))
		}
	})
}

func (c call) to() { c.arrive("", c.desk.Locate) }

func (c call) invite() {
	c.perform("Invited "+c.arg+".", func(ctx context.Context, place desk.Place) error { return c.desk.InviteTo(ctx, place, c.arg) })
}

func (c call) setTopic() {
	topic, done := c.arg, "The topic is set."
	switch topic {
	case "":
		c.say(cmp.Or(c.list.about(c.here()).Topic, "There is no topic."))
		return
	case "-":
		topic, done = "", "The topic is removed."
	}
	c.perform(done, func(ctx context.Context, place desk.Place) error { return c.desk.SetTopic(ctx, place.Name, topic) })
}

func (c call) markRead() {
	c.perform("All is marked as read.", c.desk.MarkAllRead)
}

func (c call) letterHere() *composer {
	if here, ok := c.page().(*conversation); ok {
		return here.letter()
	}
	return c.compose(letterKey{})
}

func (c call) mail() {
	var letter *composer
	if c.arg == "" {
		letter = c.letterHere()
	} else {
		letter = c.compose(letterKey{to: c.arg})
	}
	if !letter.to.Blank() {
		letter.focus = &letter.subject
	}
}

func (c call) drafts() {
	if len(c.letters) == 0 {
		c.failed(errors.New("no mail is left unsent"))
	}
	for key := range c.letters {
		c.compose(key)
	}
}

func (c call) who() {
	place := c.here()
	show(c.model, func(ctx context.Context) ([]desk.Member, error) { return c.desk.Who(ctx, place) }, func(members []desk.Member) {
		c.push(&reader{errands: c.errands(), name: "who is in " + place.Name, set: func(ruler cells.Ruler, width int) []cells.Line {
			rows := []cells.Line{}
			for _, member := range members {
				rows = append(rows, ruler.Hang(cells.Space(0), width, memberLine(member))...)
			}
			return rows
		}})
	})
}

func memberLine(member desk.Member) cells.Line {
	mark, state, role := cells.Faint.Text("○ "), cells.Line(nil), cells.Line(nil)
	if member.Online {
		mark, state = cells.Green.Text("● "), cells.Green.Text("online")
	}
	if member.Away != "" {
		state = cells.Faint.Text("away: " + member.Away)
	}
	if member.Owner {
		role = cells.Faint.Text("owner")
	} else if member.Rights != (ua.Member{}).Rights {
		role = cells.Faint.Textf("may %s", member.Rights)
	}
	return cells.Separated(dot, cells.Join(mark, scroll.Name(string(member.Address), member.Trust, cells.Plain)), role, state)
}
