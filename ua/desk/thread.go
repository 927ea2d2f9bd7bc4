package desk

import (
	"cmp"
	"context"
	"slices"
	"time"

	"example.org/ums/tism"
	"example.org/ums/ua"
)

const (
	// maxDepth bounds the way from a post to the start of its thread.
	maxDepth = 10_000
	// lateComers is how many of a conversation's last posts are searched again, since
	// one can arrive after others that were made later.
	lateComers = 100
)

// Thread is the posts of a conversation that answer one another. It is for one
// goroutine at a time.
type Thread struct {
	desk  *Desk
	place Place
	start tism.ID
	// members has the time of each, as far as the conversation has been searched.
	members  map[tism.ID]tism.Time
	searched Anchor
}

// Thread returns the thread that has a post. It reads nothing yet.
func (d *Desk) Thread(place Place, post tism.ID) *Thread {
	return &Thread{desk: d, place: place, start: post, members: map[tism.ID]tism.Time{}}
}

// Window is [Desk.Window] for the thread. It searches the conversation from the
// thread's start on, a page with each call, and in the end only what is new.
func (t *Thread) Window(ctx context.Context, around Anchor, reach int) (w Window, _ error) {
	loose, err := t.desk.loose(t.place)
	if err != nil {
		return w, err
	}
	if len(t.members) == 0 {
		t.climb(loose)
	}
	if w.Partial, err = t.descend(); err != nil {
		return w, err
	}
	var all []Anchor
	for id, at := range t.members {
		all = append(all, Anchor{at, id})
	}
	slices.SortFunc(all, Anchor.compare)
	at, _ := slices.BinarySearchFunc(all, cmp.Or(around, Latest), Anchor.compare)
	w.Older, w.Newer = at > reach, at+reach < len(all)
	for _, a := range all[max(at-reach, 0):min(at+reach, len(all))] {
		moment := ua.Span{After: ua.Point{Time: a.Time.Std().Add(-time.Microsecond)}, Before: ua.Point{Time: a.Time.Std().Add(time.Microsecond)}}
		posts, err := t.desk.History(ctx, t.place.Name, moment)
		if err != nil {
			return w, err
		}
		if i := slices.IndexFunc(posts, func(p ua.Post) bool { return p.ID == a.ID }); i >= 0 {
			w.Posts = append(w.Posts, fromConversation(posts[i]))
		}
	}
	w.add(slices.DeleteFunc(loose, func(p Post) bool { return !t.take(p.Anchor(), p.Parent) }))
	return w, t.desk.relate(w.Posts)
}

// climb takes in the post that the thread was opened at, and all that it answers.
func (t *Thread) climb(loose []Post) {
	for id := t.start; len(t.members) < maxDepth; {
		p, err := t.desk.Find(id)
		if at := slices.IndexFunc(loose, func(p Post) bool { return p.ID == id }); at >= 0 {
			p, err = loose[at], nil
		}
		if _, had := t.members[id]; had || err != nil {
			return
		}
		t.members[id], id = p.Anchor().Time, p.Parent
		if t.searched == (Anchor{}) || p.Anchor().compare(t.searched) < 0 {
			t.searched = p.Anchor()
		}
	}
}

// descend takes in the answers in the next page, and reports whether there is another.
func (t *Thread) descend() (more bool, _ error) {
	if len(t.members) == 0 {
		return false, nil
	}
	stubs, err := t.desk.Stubs(t.place.Name, ua.Span{After: t.searched.point(), Oldest: true, Limit: ua.MaxPage})
	for _, s := range stubs {
		t.take(anchorAt(s.Point), s.Parent)
	}
	if len(stubs) > lateComers {
		t.searched = anchorAt(stubs[len(stubs)-lateComers-1].Point)
	}
	return len(stubs) == ua.MaxPage, err
}

// take adds a post if it belongs, and reports whether it does.
func (t *Thread) take(post Anchor, parent tism.ID) bool {
	_, member := t.members[post.ID]
	_, answers := t.members[parent]
	if member || answers {
		t.members[post.ID] = post.Time
	}
	return member || answers
}
