// Package scroll shows a window of posts, as a dialogue or as a table, and keeps the
// reader's place while the window and the screen change.
//
// A [View] holds a few screenfuls, however long the conversation is. Load the window
// around its [View.Anchor] whenever [View.Short] says so, or the posts may have changed.
package scroll

import (
	"slices"
	"time"

	"example.org/ums/cmd/ums/internal/chat/cells"
	"example.org/ums/tism"
	"example.org/ums/ua/desk"
)

// Form is a way to lay posts out.
type Form int

const (
	// Dialogue has the texts, under their authors and days.
	Dialogue Form = iota
	// Table has a row for each post.
	Table
	// Hits is a table that also says where each is.
	Hits
)

// View is a place in a conversation. The zero one follows the end of a dialogue.
type View struct {
	Form Form

	window desk.Window
	// held says that the view stays where it is, and does not follow the end.
	held bool
	top  int // the first row on the screen
	// selected is the chosen post, and unread the one that the unread line is above.
	selected desk.Anchor
	unread   tism.ID
	// sought is a post to show, as soon as a window has it.
	sought desk.Anchor

	ruler         cells.Ruler
	width, height int
	rows          []row
	// captioned says that a further line, at the top, names an author who has scrolled off.
	captioned bool
}

// row is one line of a post, or with above set, of what stands above it.
type row struct {
	post  int
	above bool
	line  cells.Line
}

// Window returns the one that it has.
func (v *View) Window() desk.Window { return v.window }

// Posts returns those of the window.
func (v *View) Posts() []desk.Post { return v.window.Posts }

// Reach returns how many posts a window should have on each side of its anchor.
func (v *View) Reach() int { return 3 * max(v.height, 20) }

// Anchor returns the post that the next window should surround, or zero for the end.
func (v *View) Anchor() desk.Anchor {
	if v.sought != (desk.Anchor{}) || !v.held || len(v.rows) == 0 {
		return v.sought
	}
	return v.window.Posts[v.rows[v.top].post].Anchor()
}

// Short reports whether the screen is near an edge of the window, with more beyond.
func (v *View) Short() bool {
	first, end := v.shown()
	return v.window.Older && first < v.height || v.window.Newer && (!v.held || len(v.window.Posts)-end < v.height)
}

// AtEnd reports whether the screen has the end of the conversation.
func (v *View) AtEnd() bool { return !v.held && !v.window.Newer && v.sought == desk.Anchor{} }

// Moving reports whether the screen is about to go elsewhere, with the next window.
func (v *View) Moving() bool { return v.sought != desk.Anchor{} || !v.held && v.window.Newer }

// Shown returns the posts that are on the screen.
func (v *View) Shown() []desk.Post {
	first, end := v.shown()
	return v.window.Posts[first:end]
}

func (v *View) shown() (first, end int) {
	if len(v.rows) == 0 || v.height < 1 {
		return 0, 0
	}
	last := v.rows[min(v.top+v.height, len(v.rows))-1]
	if first, end = v.rows[v.top].post, last.post; !last.above {
		end++
	}
	return first, end
}

// Take shows the window that was loaded around an anchor. It refuses one that the
// reader has meanwhile moved out of.
func (v *View) Take(w desk.Window, around desk.Anchor) bool {
	if now := v.Anchor(); now != around && !w.Covers(now) {
		return false
	}
	v.rearrange(func() { v.window = w })
	if len(w.Posts) == 0 {
		v.Deselect()
	} else if v.Choosing() {
		v.selected = w.Posts[w.Nearest(v.selected)].Anchor()
	}
	if sought := v.sought; sought != (desk.Anchor{}) && len(w.Posts) > 0 {
		start, _ := v.extent(w.Nearest(sought))
		v.moveTo(max(start-v.height/3, v.reaching(start)))
	}
	v.sought = desk.Anchor{}
	v.reveal()
	return true
}

// Resize lays the posts out for a screen.
func (v *View) Resize(ruler cells.Ruler, width, height int) {
	const leastCaptioned = 4
	if v.captioned = v.Form == Dialogue && height >= leastCaptioned; v.captioned {
		height--
	}
	if height = max(height, 0); ruler != v.ruler || width != v.width || height != v.height {
		v.rearrange(func() { v.ruler, v.width, v.height = ruler, width, height })
		v.reveal()
	}
}

// MarkUnread puts the unread line above a post.
func (v *View) MarkUnread(id tism.ID) { v.rearrange(func() { v.unread = id }) }

// rearrange makes a change, and keeps the top row on top. That is counted from its
// post's end, since what stands above a post depends on the one before.
func (v *View) rearrange(change func()) {
	var top desk.Anchor
	var toEnd int
	if v.held && len(v.rows) > 0 {
		post := v.rows[v.top].post
		_, end := v.extent(post)
		top, toEnd = v.window.Posts[post].Anchor(), end-v.top
	}
	change()
	if v.rows = v.layOut(time.Now()); top == (desk.Anchor{}) || len(v.rows) == 0 {
		v.top, v.held = v.bottom(), false
		return
	}
	start, end := v.extent(v.window.Nearest(top))
	v.moveTo(max(end-toEnd, start))
}

// extent returns the rows of a post, with what stands above it.
func (v *View) extent(post int) (start, end int) {
	byPost := func(r row, post int) int { return r.post - post }
	start, _ = slices.BinarySearchFunc(v.rows, post, byPost)
	end, _ = slices.BinarySearchFunc(v.rows, post+1, byPost)
	return start, end
}

// reaching returns the first top from which the screen reaches the text of a post,
// given its first row.
func (v *View) reaching(row int) int {
	for v.rows[row].above {
		row++
	}
	return row + 1 - v.height
}

func (v *View) bottom() int { return max(len(v.rows)-max(v.height, 1), 0) }

func (v *View) moveTo(top int) {
	v.top = max(min(top, v.bottom()), 0)
	v.held = v.top < v.bottom() || v.window.Newer
}

// Draw returns the screen. A dialogue that does not fill it stands at its foot.
func (v *View) Draw(focused bool) (lines []cells.Line) {
	if v.Form == Dialogue {
		lines = make([]cells.Line, max(v.height-len(v.rows), 0))
	}
	for _, r := range v.rows[v.top:min(v.top+v.height, len(v.rows))] {
		switch chosen := focused && v.window.Posts[r.post].ID == v.selected.ID; {
		case r.above:
			lines = append(lines, r.line)
		case !chosen:
			lines = append(lines, cells.Join(cells.Space(1), r.line))
		case v.Form == Dialogue:
			lines = append(lines, cells.Join((cells.Bold|cells.Cyan).Text("▌"), r.line))
		default:
			lines = append(lines, cells.Join(cells.Plain.Text(">"), r.line).Highlighted())
		}
	}
	lines = append(lines, make([]cells.Line, v.height-len(lines))...)
	if v.captioned {
		lines = slices.Insert(lines, 0, v.caption())
	}
	return lines
}

func (v *View) caption() cells.Line {
	if len(v.rows) == 0 || v.rows[v.top].above {
		return nil
	}
	return v.ruler.Cut(Author(v.window.Posts[v.rows[v.top].post]), v.width)
}
