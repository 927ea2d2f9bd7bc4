package desk

import (
	"cmp"
	"slices"

	"example.org/ums/tism"
	"example.org/ums/ua"
)

// maxForebears bounds the earlier posts that are read to find where threads start.
const maxForebears = ua.MaxPage

// Subject is a thread, as far as it lies in one stretch of a conversation.
type Subject struct {
	// First starts it, and Last is its latest post.
	First, Last   Post
	Posts, Unread int
	// FirstUnread is zero if Unread is.
	FirstUnread tism.ID
	// Partial says that it began before the stretch, and so has more posts.
	Partial bool
}

// Bookmark is where a page of subjects starts: at which of those in the stretch before a
// position. The zero one is the start of the first page.
type Bookmark struct {
	Before Anchor
	Skip   int
}

// Subjects returns a page of a shared target's threads, first those with the latest posts,
// and where the next page starts, or zero. To bound its cost it goes through stretches of
// [ua.MaxPage] posts, so a thread is listed again for each stretch that it is in.
func (d *Desk) Subjects(place Place, from Bookmark, limit int) (page []Subject, next Bookmark, _ error) {
	stubs, err := d.stubsBefore(place, cmp.Or(from.Before, Latest))
	if err != nil {
		return nil, next, err
	}
	family, err := d.trace(place, stubs)
	if err != nil {
		return nil, next, err
	}
	all := family.subjects(stubs)
	page = all[min(max(from.Skip, 0), len(all)):]
	if len(page) > limit {
		page, next = page[:limit], Bookmark{from.Before, max(from.Skip, 0) + limit}
	} else if len(stubs) == ua.MaxPage {
		next.Before = anchorAt(stubs[0].Point)
	}
	page, err = d.fillIn(page)
	return page, next, err
}

// lineage has some posts of a conversation, and what each answers.
type lineage map[tism.ID]tism.ID

// trace returns that of some posts, and of those from which they descend.
func (d *Desk) trace(place Place, stubs []ua.Stub) (lineage, error) {
	family := lineage{}
	var wanted []tism.ID
	for _, s := range stubs {
		family[s.ID], wanted = s.Parent, append(wanted, s.Parent)
	}
	for left := maxForebears; len(wanted) > 0 && left > 0; {
		slices.SortFunc(wanted, tism.ID.Compare)
		wanted = slices.DeleteFunc(slices.Compact(wanted), func(id tism.ID) bool { return id == tism.ID{} || family.has(id) })
		rows, err := d.Describe(wanted[:min(len(wanted), left)]...)
		if err != nil {
			return nil, err
		}
		left, wanted = left-len(wanted), nil
		for _, r := range rows {
			if r.In == place.Name {
				family[r.ID], wanted = r.Parent, append(wanted, r.Parent)
			}
		}
	}
	return family, nil
}

func (l lineage) has(id tism.ID) bool {
	_, ok := l[id]
	return ok
}

// start returns the first post of a post's thread, and shortens the way for others.
// Posts can claim to answer one another in a circle, and any of those then serves.
func (l lineage) start(id tism.ID) tism.ID {
	var way []tism.ID
	for ; l.has(l[id]) && len(way) <= len(l); id = l[id] {
		way = append(way, id)
	}
	for _, passed := range way {
		l[passed] = id
	}
	l[id] = tism.ID{}
	return id
}

// subjects groups a stretch by its threads. Their posts have only IDs.
func (l lineage) subjects(stubs []ua.Stub) (all []Subject) {
	index := map[tism.ID]int{}
	for _, s := range slices.Backward(stubs) {
		start := l.start(s.ID)
		if _, met := index[start]; !met {
			t := Subject{Partial: true}
			t.First.ID, t.Last.ID = start, s.ID
			index[start], all = len(all), append(all, t)
		}
		t := &all[index[start]]
		t.Posts, t.Partial = t.Posts+1, t.Partial && s.ID != start
		if s.Unread {
			t.Unread, t.FirstUnread = t.Unread+1, s.ID
		}
	}
	return all
}

// fillIn gives subjects their posts, and leaves out any that has just lost one.
func (d *Desk) fillIn(subjects []Subject) (described []Subject, _ error) {
	var ids []tism.ID
	for _, t := range subjects {
		ids = append(ids, t.First.ID, t.Last.ID)
	}
	rows, err := d.Describe(slices.Compact(ids)...)
	posts := map[tism.ID]Post{}
	for _, r := range rows {
		posts[r.ID] = d.placed(r)
	}
	for _, t := range subjects {
		first, begins := posts[t.First.ID]
		if last, ends := posts[t.Last.ID]; begins && ends {
			t.First, t.Last = first, last
			described = append(described, t)
		}
	}
	return described, err
}
