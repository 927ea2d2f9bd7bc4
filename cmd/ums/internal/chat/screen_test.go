package chat

import (
	"context"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
	"example.org/ums/ua/uatest"
)

// screen stands in for Bubble Tea, around a model that has an agent of its own on a
// device's profile. It checks every frame.
type screen struct {
	t        *testing.T
	m        *model
	messages chan tea.Msg
	running  sync.WaitGroup
	text     string
	ended    bool
}

func open(d *uatest.Device, args ...string) *screen {
	t := d.T
	options := d.Options()
	reports := newReports(&options)
	agent := check.Must(ua.Open(d.Dir, options))(t)
	ctx, stop := context.WithCancel(d.Ctx)
	s := &screen{t: t, m: newModel(ctx, desk.New(agent), reports, d.Dir), messages: make(chan tea.Msg)}
	t.Cleanup(func() { stop(); s.running.Wait(); agent.Close() })
	s.m.saveIn = t.TempDir()
	check.OK(t, s.m.start(args))
	s.running.Go(func() { s.m.keepUp(s.post) })
	s.run(s.m.Init())
	s.give(tea.WindowSizeMsg{Width: 80, Height: 24})
	return s
}

func (s *screen) post(message tea.Msg) {
	select {
	case s.messages <- message:
	case <-s.m.ctx.Done():
	}
}

func (s *screen) run(command tea.Cmd) {
	if command == nil {
		return
	}
	s.running.Go(func() {
		message := command()
		batch, batched := message.(tea.BatchMsg)
		for _, each := range batch {
			s.run(each)
		}
		if !batched {
			s.post(message)
		}
	})
}

var styling = regexp.MustCompile("\x1b\\[[0-9;]*m")

func (s *screen) give(message tea.Msg) {
	s.t.Helper()
	if _, quits := message.(tea.QuitMsg); quits {
		s.ended = true
	}
	_, command := s.m.Update(message)
	s.run(command)
	view := s.m.View()
	s.text = strings.ReplaceAll(styling.ReplaceAllString(view.Content, ""), "\u00a0", " ")
	lines := strings.Split(s.text, "\n")
	if len(lines) != max(s.m.height, 1) {
		s.t.Fatalf("%d lines on a screen of %d:\n%s", len(lines), s.m.height, s.text)
	}
	for _, line := range lines {
		if s.m.ruler.Method.StringWidth(line) > s.m.width || line != cli.Line(line) || !utf8.ValidString(line) {
			s.t.Fatalf("a screen %d wide has the line %q", s.m.width, line)
		}
	}
	if c := view.Cursor; c != nil && (c.X < 0 || c.Y < 0 || c.X >= max(s.m.width, 1) || c.Y >= s.m.height) {
		s.t.Fatalf("the cursor is at %v on a screen of %d by %d", c.Position, s.m.width, s.m.height)
	}
}

// until lets the model work until a condition holds.
func (s *screen) until(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.After(time.Minute); !holds(); {
		select {
		case message := <-s.messages:
			s.give(message)
		case <-deadline:
			s.t.Fatalf("gave up waiting until %s:\n%s", what, s.text)
		}
	}
}

// shows waits until the screen matches each of some regular expressions.
func (s *screen) shows(patterns ...string) {
	s.t.Helper()
	for _, pattern := range patterns {
		s.until("the screen has "+pattern, func() bool { return s.has(pattern) })
	}
}

func (s *screen) has(pattern string) bool { return regexp.MustCompile(pattern).MatchString(s.text) }

func (s *screen) loses(pattern string) {
	s.t.Helper()
	s.until("the screen has no "+pattern, func() bool { return !s.has(pattern) })
}

var namedKeys = map[string]rune{
	"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "backspace": tea.KeyBackspace, "delete": tea.KeyDelete, "f1": tea.KeyF1,
	"up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight,
	"pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown, "home": tea.KeyHome, "end": tea.KeyEnd,
}

func key(name string) tea.KeyPressMsg {
	if code, ok := namedKeys[name]; ok {
		return tea.KeyPressMsg{Code: code}
	} else if letter, ok := strings.CutPrefix(name, "ctrl+"); ok {
		return tea.KeyPressMsg{Code: rune(letter[0]), Mod: tea.ModCtrl}
	} else if letter, ok := strings.CutPrefix(name, "alt+"); ok {
		return tea.KeyPressMsg{Code: rune(letter[0]), Mod: tea.ModAlt}
	}
	code, _ := utf8.DecodeRuneInString(name)
	return tea.KeyPressMsg{Code: code, Text: name}
}

// press presses keys as a person does, with a pause after Enter.
func (s *screen) press(names ...string) {
	s.t.Helper()
	for _, name := range names {
		s.give(key(name))
		s.until("Enter has taken effect", func() bool { return !s.m.keys.holding && !s.m.keys.pasting })
	}
}

func (s *screen) write(text string) { s.t.Helper(); s.press(strings.Split(text, "")...) }

func (s *screen) enter(text string) { s.t.Helper(); s.write(text); s.press("enter") }

// room gives Alice a room called ops, which Bob is in.
func room(w *uatest.World, options ua.TargetOptions) {
	t := w.Alice.T
	check.Must(w.Alice.NewTarget(target.Room, "ops", options))(t)
	invite := check.Must(w.Alice.Invite(w.Alice.Ctx, "ops", target.Rights{}))(t)
	check.Must(w.Bob.Accept(w.Bob.Ctx, invite, ""))(t)
}

// history syncs until a conversation has so many posts, and returns the latest of them.
func history(d *uatest.Device, in string, count int) (posts []ua.Post) {
	d.T.Helper()
	check.Eventually(d.T, "the posts have come", func() bool {
		d.MustSync()
		posts = check.Must(d.History(d.Ctx, in, ua.Span{Limit: ua.MaxPage}))(d.T)
		return len(posts) == count
	})
	return posts
}

func unread(d *uatest.Device, in string) int {
	d.MustSync()
	return check.Must(d.Folder(ua.Folder(in)))(d.T).Unseen
}
