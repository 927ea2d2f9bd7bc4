package scroll

import (
	"cmp"

	"example.org/ums/ua/desk"
)

// Selected returns the chosen post, if there is one.
func (v *View) Selected() (desk.Post, bool) {
	if v.selected == (desk.Anchor{}) || len(v.rows) == 0 {
		return desk.Post{}, false
	}
	p := v.window.Posts[v.window.Nearest(v.selected)]
	return p, p.ID == v.selected.ID
}

// Choosing reports whether a post is chosen, or will be with the next window.
func (v *View) Choosing() bool { return v.selected != desk.Anchor{} }

// Deselect leaves no post chosen.
func (v *View) Deselect() { v.selected = desk.Anchor{} }

// Step chooses a later post, or an earlier one, or if none is chosen the last on
// the screen. It reports false at the end of the conversation.
func (v *View) Step(by int) bool {
	if len(v.rows) == 0 {
		return false
	}
	_, end := v.shown()
	to := cmp.Or(end, len(v.window.Posts)) - 1
	if _, chosen := v.Selected(); chosen {
		to = v.window.Nearest(v.selected) + by
	}
	v.selected = v.window.Posts[max(min(to, len(v.window.Posts)-1), 0)].Anchor()
	v.reveal()
	return to < len(v.window.Posts) || v.window.Newer
}

// reveal scrolls as little as will show the chosen post.
func (v *View) reveal() {
	if _, chosen := v.Selected(); chosen {
		start, end := v.extent(v.window.Nearest(v.selected))
		v.moveTo(max(min(max(v.top, end-v.height), start), v.reaching(start)))
	}
}

// Page scrolls by screens, and takes the choice along.
func (v *View) Page(by int) {
	was := v.top
	v.moveTo(v.top + by*max(v.height-1, 1))
	first, end := v.shown()
	if _, chosen := v.Selected(); !chosen || first == end {
		return
	}
	to := max(min(v.window.Nearest(v.selected), end-1), first)
	if v.top == was {
		to = max(min(to+by*v.height, end-1), first)
	}
	v.selected = v.window.Posts[to].Anchor()
}

// Seek has the view go to a post with the next window, and maybe choose it.
func (v *View) Seek(to desk.Anchor, choose bool) {
	if v.sought = to; choose {
		v.selected = to
	}
}

// Follow goes to the end of the conversation, and stays with it.
func (v *View) Follow(choose bool) {
	v.top, v.held, v.sought, v.selected = v.bottom(), false, desk.Anchor{}, desk.Anchor{}
	if choose {
		v.selected = desk.Latest
	}
}
