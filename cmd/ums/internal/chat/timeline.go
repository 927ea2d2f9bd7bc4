package chat

import (
	"cmp"
	"context"

	tea "charm.land/bubbletea/v2"

	"example.org/ums/cmd/ums/internal/chat/cells"
	"example.org/ums/cmd/ums/internal/chat/field"
	"example.org/ums/cmd/ums/internal/chat/scroll"
	"example.org/ums/ua/desk"
)

// timeline is what the pages that list posts have in common.
type timeline struct {
	errands
	view scroll.View
	// source returns the window around an anchor, and is called on another goroutine.
	source func(ctx context.Context, around desk.Anchor, reach int) (desk.Window, error)
	loader loader
	loaded bool
	// waiting is shown until then, if that may take a while.
	waiting string
	// broken says that the last load failed, so that only a change warrants another.
	broken bool
}

// load keeps the view's window fresh, and wide enough. It calls taken with the window
// that a new one has replaced.
func (t *timeline) load(changed bool, taken func(before desk.Window)) {
	if !t.loader.due(changed || !t.broken && !t.loader.running && (!t.loaded || t.view.Short())) {
		return
	}
	around, reach := t.view.Anchor(), t.view.Reach()
	fetch(t.errands, func(ctx context.Context) (desk.Window, error) { return t.source(ctx, around, reach) }, func(w desk.Window, err error) {
		t.loader.done()
		switch before := t.view.Window(); {
		case t.m.failed(err):
			t.broken = true
		case t.view.Take(w, around):
			taken(before)
			t.loaded, t.broken, t.loader.outdated = true, false, t.loader.outdated || w.Partial
		default:
			t.loader.outdated = true
		}
	})
}

// seek goes to a post and chooses it.
func (t *timeline) seek(to desk.Anchor) {
	t.view.Seek(to, true)
	t.loader.outdated = true
}

// move applies a key that moves among the posts, and reports whether it is one.
func (t *timeline) move(key tea.KeyPressMsg) bool {
	switch key.String() {
	case "up", "k":
		t.view.Step(-1)
	case "down", "j":
		t.view.Step(1)
	case "pgup":
		t.view.Page(-1)
	case "pgdown", "space":
		t.view.Page(1)
	case "home", "g":
		t.seek(desk.Earliest)
	case "end", "G":
		t.view.Follow(true)
		t.loader.outdated = true
	default:
		return false
	}
	return true
}

// posts draws the view, or some words if it is empty.
func (t *timeline) posts(width, height int, empty string) picture {
	t.view.Resize(t.m.ruler, width, height)
	if t.broken {
		empty = "This could not be read."
	} else if !t.loaded {
		empty = cmp.Or(t.waiting, "…")
	}
	if len(t.view.Posts()) == 0 {
		return picture{lines: t.m.ruler.Hang(cells.Space(1), width, cells.Faint.Text(empty))}.fit(height)
	}
	return picture{lines: t.view.Draw(!t.m.list.focused)}
}

// table is a page with a row for each message: a folder, or the hits of a search.
type table struct {
	timeline
	name, empty string
}

func newFolder(m *model, place desk.Place, at desk.Anchor) *table {
	t := &table{timeline: timeline{errands: m.errands()}, name: place.Name, empty: "No mail here."}
	if place == desk.Requests {
		t.empty = "Nobody is waiting. Mail from strangers comes here, for you to accept or block them."
	}
	t.source = func(ctx context.Context, around desk.Anchor, reach int) (desk.Window, error) {
		return m.desk.Window(ctx, place, around, reach)
	}
	if t.view.Form = scroll.Table; at != (desk.Anchor{}) {
		t.view.Seek(at, true)
	}
	return t
}

// search shows the messages that have some words.
func (m *model) search(words string) {
	t := &table{timeline: timeline{errands: m.errands()}, name: "search: " + words, empty: "Nothing has all of those words."}
	t.view.Form, t.waiting = scroll.Hits, "Searching. What has not been indexed yet is read first."
	t.source = func(ctx context.Context, _ desk.Anchor, _ int) (desk.Window, error) { return m.desk.Search(ctx, words) }
	m.push(t)
}

func (t *table) hits() bool { return t.view.Form == scroll.Hits }

func (t *table) title() cells.Line {
	if n := len(t.view.Posts()); t.hits() && n == desk.MaxHits {
		return cells.Join(cells.Bold.Text(t.name), dot, cells.Plain.Textf("the latest %d", n))
	}
	return cells.Bold.Text(t.name)
}

func (t *table) typing() *field.Field { return nil }

func (t *table) tend(changed bool) {
	t.load(changed && !t.hits(), func(desk.Window) { t.view.Step(0) })
}

func (t *table) draw(width, height int) (p picture) {
	var foot []cells.Line
	if chosen, ok := t.view.Selected(); ok {
		foot = t.m.ruler.Hang(cells.Space(1), width, scroll.Troubles(chosen)...)
		foot = foot[:min(len(foot), max(height/3, 0))]
	}
	p = t.posts(width, height-len(foot), t.empty)
	p.add(foot...)
	return p
}

func (t *table) hints() []hint {
	switch p, chosen := t.view.Selected(); {
	case !chosen && t.hits():
		return []hint{{"esc", "back"}, {"ctrl+f", "search"}}
	case !chosen:
		return []hint{{"tab", "list"}, {"m", "new mail"}, {"ctrl+f", "search"}, {"/", "command"}}
	case t.hits():
		return []hint{{"↑↓", "choose"}, {"enter", "go there"}, {"esc", "back"}}
	default:
		return append(append([]hint{{"enter", "read"}}, postHints(p)...), hint{"m", "new mail"}, hint{"tab", "list"}, hint{"E", "archive"}, hint{"D", "trash"})
	}
}

func (t *table) press(key tea.KeyPressMsg) {
	switch p, chosen := t.view.Selected(); {
	case t.move(key):
	case chosen && t.hits() && key.String() == "enter":
		t.m.goTo(p.ID)
	case !chosen || !t.m.handle(p, key):
		t.m.browse(key)
	}
}
