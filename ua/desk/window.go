package desk

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"example.org/ums/tism"
	"example.org/ums/ua"
)

// Window is a stretch of a place's posts, oldest first.
type Window struct {
	Posts []Post
	// Older and Newer say that the place has more.
	Older, Newer bool
	// Partial says that the search for its posts goes on with the next call.
	Partial bool
}

// Covers reports whether a position is within the window. Zero stands for the end.
func (w Window) Covers(a Anchor) bool {
	if a = cmp.Or(a, Latest); len(w.Posts) == 0 {
		return true
	}
	return (!w.Older || a.compare(w.Posts[0].Anchor()) >= 0) && (!w.Newer || a.compare(w.Posts[len(w.Posts)-1].Anchor()) <= 0)
}

// Nearest returns the index of an anchor's post, or of the next, or of the last. The
// window must not be empty.
func (w Window) Nearest(a Anchor) int {
	if at := slices.IndexFunc(w.Posts, func(p Post) bool { return p.ID == a.ID }); at >= 0 {
		return at
	}
	at, _ := slices.BinarySearchFunc(w.Posts, a, func(p Post, a Anchor) int { return p.Anchor().compare(a) })
	return min(at, len(w.Posts)-1)
}

// page returns the posts nearest before a position, or else after it, oldest first.
func (d *Desk) page(ctx context.Context, place Place, from Anchor, before bool, limit int) (posts []Post, _ error) {
	if place.Kind == Folder {
		rows, err := d.Browse(ua.Folder(place.Name), from.point(), before, limit)
		for _, r := range rows {
			posts = append(posts, d.fromFolder(r))
		}
		return posts, err
	}
	span := ua.Span{After: from.point(), Oldest: true, Limit: limit}
	if before {
		span = ua.Span{Before: from.point(), Limit: limit}
	}
	history, err := d.History(ctx, place.Name, span)
	for _, p := range history {
		posts = append(posts, fromConversation(p))
	}
	return posts, err
}

// Window returns up to reach posts on each side of a position, or for zero the last.
// Its cost follows reach, however many the place has.
func (d *Desk) Window(ctx context.Context, place Place, around Anchor, reach int) (w Window, err error) {
	// These are read first, so that a post which comes back meanwhile is in one or both.
	loose, err := d.loose(place)
	around, reach = cmp.Or(around, Latest), min(reach, ua.MaxPage-1)
	if err == nil && around != Earliest {
		w.Posts, err = d.page(ctx, place, around, true, reach+1)
	}
	if w.Older = len(w.Posts) > reach; w.Older {
		w.Posts = w.Posts[1:]
	}
	if err == nil && around != Latest {
		from := Earliest
		if len(w.Posts) > 0 {
			from = w.Posts[len(w.Posts)-1].Anchor()
		}
		var later []Post
		later, err = d.page(ctx, place, from, false, reach+1)
		w.Posts, w.Newer = append(w.Posts, later[:min(len(later), reach)]...), len(later) > reach
	}
	if err != nil {
		return Window{}, err
	}
	w.add(loose)
	if place.Kind == Folder {
		return w, nil
	}
	return w, d.relate(w.Posts)
}

// add takes in those of some posts that belong in the window, and that it lacks.
func (w *Window) add(posts []Post) {
	posts = slices.DeleteFunc(posts, func(p Post) bool { return !w.Covers(p.Anchor()) })
	w.Posts = inOrder(append(w.Posts, posts...))
}

// MaxHits is how many messages a search returns, at most.
const MaxHits = 200

// Search returns the latest messages that have each of some words. Those in double
// quotes are a phrase.
func (d *Desk) Search(ctx context.Context, query string) (w Window, _ error) {
	var words []string
	for i, part := range strings.Split(query, `"`) {
		if i%2 == 0 {
			words = append(words, strings.Fields(part)...)
		} else if strings.TrimSpace(part) != "" {
			words = append(words, part)
		}
	}
	if len(words) == 0 {
		words = []string{query}
	}
	var ids []tism.ID
	for m, err := range d.Matches(ctx, words, ua.All, MaxHits) {
		if err != nil {
			return w, err
		}
		ids = append(ids, m.ID)
	}
	rows, err := d.Describe(ids...)
	for _, r := range rows {
		w.Posts = append(w.Posts, d.fromFolder(r))
	}
	w.Posts = inOrder(w.Posts)
	return w, err
}
