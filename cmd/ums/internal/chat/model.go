// Package chat is `ums chat`, the full-screen client for mail and chat.
//
// The model has a list of conversations, and beside it a stack of pages, of which the
// lowest is the open conversation. All of it belongs to Bubble Tea's goroutine, which
// never waits: whatever touches the disk or the network is in package desk, and is
// called through ask. Package cells keeps other people's text harmless.
package chat

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"example.org/ums/cmd/ums/internal/chat/cells"
	"example.org/ums/cmd/ums/internal/chat/field"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

// page is what fills the screen beside the list.
type page interface {
	title() cells.Line
	hints() []hint
	draw(width, height int) picture
	press(tea.KeyPressMsg)
	// typing returns the field that takes pasted text, or nil.
	typing() *field.Field
	// tend is called after each frame, and told whether the cache may have changed
	// since it last was.
	tend(changed bool)
	// closed is called when it leaves the stack.
	closed()
}

type model struct {
	ctx  context.Context
	desk *desk.Desk
	// profile is where the editor's files go.
	profile string
	reports *reports

	list   list
	pages  []page
	prompt *prompt
	notice cells.Line
	keys   pasteGuard
	// inputs and letters keep what was typed and not sent, wherever the user goes.
	inputs  map[topic]*input
	letters map[letterKey]*composer
	saveIn  string

	ruler         cells.Ruler
	width, height int
	frame         picture

	online, blurred, changed bool
	// refused is why the agent has stopped, and warned the last warning shown.
	refused error
	warned  string
	// busy counts the changes that are not yet on disk, for which quitting waits.
	busy     int
	quitting bool
	commands []tea.Cmd // for the end of this update
}

// reports has what the agent says from its own goroutines.
type reports struct {
	warnings chan error
	transfer atomic.Pointer[ua.Transfer]
}

// newReports takes an agent's warnings and progress away from the terminal.
func newReports(options *ua.Options) *reports {
	r := &reports{warnings: make(chan error, 16)}
	options.Progress = func(t ua.Transfer) { r.transfer.Store(&t) }
	options.Warn = func(err error) {
		select {
		case r.warnings <- err:
		default: // There is room on the screen for only the last.
		}
	}
	return r
}

func newModel(ctx context.Context, d *desk.Desk, r *reports, profile string) *model {
	m := &model{
		ctx: ctx, desk: d, reports: r, profile: profile, online: true, saveIn: ".",
		inputs: map[topic]*input{}, letters: map[letterKey]*composer{},
	}
	m.list.m = m
	return m
}

// answer is the rest of some work, to be done on the model's goroutine.
type answer func()

// ask does work on another goroutine, and then gives its result to then on the model's.
func ask[T any](m *model, work func(context.Context) (T, error), then func(T, error)) {
	m.commands = append(m.commands, func() tea.Msg {
		result, err := work(m.ctx)
		return answer(func() { then(result, err) })
	})
}

// show is ask that reports a failure itself.
func show[T any](m *model, work func(context.Context) (T, error), then func(T)) {
	ask(m, work, func(result T, err error) {
		if !m.failed(err) {
			then(result)
		}
	})
}

// change is ask for work that the server and the user's other devices must hear of.
func change[T any](m *model, work func(context.Context) (T, error), then func(T, error)) {
	m.busy++
	ask(m, work, func(result T, err error) {
		m.busy--
		m.quitting = m.quitting && err == nil // The user must see what was not done.
		m.changed = true
		m.commands = append(m.commands, func() tea.Msg { m.desk.Refresh(m.ctx); return nil })
		then(result, err)
	})
}

// act is change for work that has no result but a few words.
func (m *model) act(done string, work func(context.Context) error) {
	change(m, func(ctx context.Context) (string, error) { return done, work(ctx) }, func(done string, err error) {
		if !m.failed(err) && done != "" {
			m.say(done)
		}
	})
}

func (m *model) after(pause time.Duration, then func()) {
	m.commands = append(m.commands, tea.Tick(pause, func(time.Time) tea.Msg { return answer(then) }))
}

func (m *model) say(text string) { m.notice = cells.Bold.Text(text) }

// failed shows an error, if there is one.
func (m *model) failed(err error) bool {
	if err != nil {
		m.notice = (cells.Bold | cells.Red).Text(err.Error())
	}
	return err != nil
}

func (m *model) page() page { return m.pages[len(m.pages)-1] }

func (m *model) push(p page) { m.pages, m.list.focused = append(m.pages, p), false }

// here returns the place that commands are about: that of the topmost conversation,
// which for a thread need not be the one that is open in the list.
func (m *model) here() desk.Place {
	for _, p := range slices.Backward(m.pages) {
		if c, ok := p.(*conversation); ok {
			return c.topic.Place
		}
	}
	return m.list.open
}

// back closes the top page, or from the lowest goes to the list.
func (m *model) back() {
	if len(m.pages) == 1 {
		m.list.focus()
		return
	}
	m.closeFrom(len(m.pages) - 1)
}

// quit ends the program once all is on disk. It asks first if text would be lost.
func (m *model) quit() {
	leave := func() { m.quitting = true; m.say("Finishing what is being sent; ctrl+c does not wait.") }
	switch where := m.unsent(); {
	case m.quitting:
		m.commands = append(m.commands, tea.Quit)
	case where != "":
		m.confirm("What you wrote to "+where+" is not sent. Quit and lose it?", leave)
	default:
		leave()
	}
}

func (m *model) Init() tea.Cmd {
	m.watch()
	m.heed()
	m.tick()
	return m.issue()
}

func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	switch message := message.(type) {
	case answer:
		message()
	case tea.KeyPressMsg:
		m.keys.press(m, message)
	case tea.PasteMsg:
		m.paste(message.Content)
	case tea.WindowSizeMsg:
		m.width, m.height = message.Width, message.Height
	case tea.FocusMsg:
		m.blurred = false
	case tea.BlurMsg:
		m.blurred = true
	case tea.ModeReportMsg: // Bubble Tea then measures in the same way.
		if message.Mode == ansi.ModeUnicodeCore && (message.Value.IsSet() || message.Value == ansi.ModeReset) {
			m.ruler.Method = ansi.GraphemeWidth
		}
	}
	if m.frame = m.draw(); m.height == 0 { // What to load depends on the size.
		return m, m.issue()
	}
	changed := m.changed
	m.changed = false
	m.list.tend(changed)
	m.page().tend(changed)
	if m.quitting && m.busy == 0 {
		m.commands = append(m.commands, tea.Quit)
	}
	return m, m.issue()
}

func (m *model) issue() tea.Cmd {
	commands := m.commands
	m.commands = nil
	return tea.Batch(commands...)
}
