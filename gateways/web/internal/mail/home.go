package mail

import (
	"cmp"
	"context"
	"encoding/hex"
	"slices"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

type home struct {
	Rows     []row
	Requests int
	Pager    pager
}

var homeView = page.NewView[home](templates, "home.html", "rows.html")

// showHome merges the threads of the inbox, the chats and the other places, each of which
// is read only as far as the page could reach.
func showHome(v *user.Visit) error {
	before, err := readCursor(v, "before")
	if err != nil {
		return err
	}
	l, err := newLister(v)
	if err != nil {
		return err
	}
	letters, err := v.Desk.Letters(ua.Point(before), pageSize)
	if err != nil {
		return err
	}
	chats, err := v.Desk.Chats(ua.Point(before), pageSize+1)
	if err != nil {
		return err
	}
	next := cursor(letters.Next)
	var h home
	if h.Rows, err = l.places(v.Context(), before, next); err != nil {
		return err
	}
	for _, s := range letters.All {
		h.Rows = append(h.Rows, l.strand(s))
	}
	for _, s := range chats {
		h.Rows = append(h.Rows, l.chat(s))
	}
	h.Rows = slices.DeleteFunc(h.Rows, func(r row) bool { return !r.at.within(before, next) })
	slices.SortStableFunc(h.Rows, func(a, b row) int { return cmp.Or(b.at.Time.Compare(a.at.Time), b.at.ID.Compare(a.at.ID)) })
	// A place where nothing has been said has no cursor, so all such go on the last page.
	if len(h.Rows) > pageSize && !h.Rows[pageSize].at.isZero() {
		h.Rows, next = h.Rows[:pageSize], h.Rows[pageSize-1].at
	}
	if !next.isZero() {
		h.Pager.Older = link.With(link.Home, "before", next.String())
	}
	if !before.isZero() {
		h.Pager.Latest = link.Home
	} else if h.Requests, err = v.Desk.Requests(); err != nil {
		return err
	}
	return homeView.Show(v.Visit, page.Head{Title: "Everything", Within: link.Home}, h)
}

// within reports whether it is before one cursor and not before another. Zero is no bound.
func (c cursor) within(before, from cursor) bool {
	return (before.isZero() || before.after(c)) && (from.isZero() || !from.after(c))
}

// chat returns the row of all the chat with a person.
func (l lister) chat(s ua.Strand) row {
	p := l.Desk.Filed(s.Row)
	p.Time = s.Said
	r := l.post(p)
	r.Key, r.URL, r.Unread, r.Who = keyOf(s.In), link.Talk(s.In), s.Unread, who{Text: s.In}
	if p.Own {
		r.Preview, r.Marks = "You: "+r.Preview, "" // They would seem to speak of the other.
	}
	return r
}

func keyOf(name string) string { return hex.EncodeToString([]byte(name)) }

// places returns a row for each shared target, for each mailbox, and for the alerts.
func (l lister) places(ctx context.Context, before, from cursor) (rows []row, _ error) {
	listings, err := l.Desk.LatestListings(0)
	if err != nil {
		return nil, err
	}
	for _, place := range listings {
		if place.Kind == desk.Folder && !place.Mailbox && ua.Folder(place.Name) != ua.Alerts {
			continue
		}
		last, said, err := l.Desk.Last(ctx, place.Place)
		r := row{Preview: cmp.Or(place.Topic, "Nothing has been said here yet.")}
		switch {
		case err != nil:
			r.Preview = page.Explain(err)
		case said && !cursorAt(last.Time, last.ID).within(before, from):
			continue
		case said:
			r = l.post(last)
			r.Who = author(last)
		}
		r.Key, r.URL, r.Unread = keyOf(place.Name), link.Place(place.Place), place.Unread
		r.Name, r.Icon = l.place(ua.Folder(place.Name))
		rows = append(rows, r)
	}
	return rows, nil
}
