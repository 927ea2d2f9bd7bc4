package mail

import (
	"net/http"
	"slices"
	"unicode/utf8"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

// maxQuery is in characters.
const maxQuery = 300

type search struct {
	Query string
	Rows  []row
	// Cut says that there may be older hits.
	Cut bool
}

var searchView = page.NewView[search](templates, "search.html", "rows.html")

func showSearch(v *user.Visit) error {
	s := search{Query: v.Field("q")}
	if utf8.RuneCountInString(s.Query) > maxQuery {
		return page.Refusef(http.StatusRequestEntityTooLarge, "a search may have %d characters; use fewer words", maxQuery)
	}
	// Only the sidebar is live, so a refresh needs no hits.
	if s.Query != "" && !v.Refreshing() {
		l, err := newLister(v)
		if err != nil {
			return err
		}
		found, err := v.Desk.Search(v.Context(), s.Query)
		if err != nil {
			return err
		}
		for _, p := range slices.Backward(found.Posts) {
			s.Rows = append(s.Rows, l.hit(p))
		}
		s.Cut = len(s.Rows) == desk.MaxHits
	}
	return searchView.Show(v.Visit, page.Head{Title: "Search"}, s)
}

func (l lister) hit(p desk.Post) row {
	r := l.post(p)
	switch r.Where, _ = l.place(p.Folder); {
	case p.Shared:
		r.URL, r.Where, r.Who = link.TalkAt(p.In, p.ID), p.In, author(p)
	case p.In != "" && p.Subject == "" && p.Trust != ua.Unsigned:
		r.URL, r.Where = link.TalkAt(p.In, p.ID), "Chat"
	}
	return r
}
