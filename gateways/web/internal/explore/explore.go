// Package explore finds public targets, asks the tree, and keeps watches.
package explore

import (
	"context"
	"embed"
	"net/http"
	"time"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
)

// patience is how long a page waits for the user's server, which may itself wait five
// seconds for DNS.
const patience = 15 * time.Second

//go:embed *.html
var templates embed.FS

// Add adds the pages.
func Add(site *user.Site) {
	busy := newErrands()
	site.Handle("GET "+link.Find, showFind)
	site.Handle("POST "+link.Find+"/join", join)
	site.Handle("GET "+link.Ask, showAsk)
	site.Handle("POST "+link.Ask, busy.bound(ask))
	site.Handle("GET "+filePath, busy.bound(sendFile))
	site.Handle("POST "+link.Ask+"/topics", addTopic)
	site.Handle("POST "+link.Ask+"/topics/remove", removeTopic)
	site.Handle("GET "+link.Watches, func(v *user.Visit) error { return showWatches(v, site.Place.Hosted) })
	site.Handle("POST "+link.Watches, addWatch)
	site.Handle("POST "+link.Watches+"/remove", removeWatch)
}

// tab is what every page here starts with.
type tab struct {
	Title string
	Tabs  []page.Link
	// Alone says that the server is in no tree.
	Alone bool
	// Trouble says why the user's server has not given all that the page needs.
	Trouble string
}

func newTab(v *user.Visit, path string) tab {
	t := tab{Tabs: []page.Link{{Text: "Find", URL: link.Find}, {Text: "Ask", URL: link.Ask}, {Text: "Watches", URL: link.Watches}}}
	for i, l := range t.Tabs {
		if l.URL == path {
			t.Title, t.Tabs[i].Current = l.Text, true
		}
	}
	inTree, known := consult(v, &t, v.Desk.InTree)
	t.Alone = known && !inTree
	return t
}

func (t tab) head() page.Head { return page.Head{Title: t.Title, Within: link.Find} }

func newView[T any](file string) page.View[T] { return page.NewView[T](templates, file, "tabs.html") }

// consult asks the user's server for something that a page can do without, unless that has
// failed once already. No such part is live, so a refresh asks nothing.
func consult[T any](v *user.Visit, t *tab, ask func(context.Context) (T, error)) (answer T, ok bool) {
	if v.Refreshing() || t.Trouble != "" {
		return answer, false
	}
	ctx, stop := context.WithTimeout(v.Context(), patience)
	defer stop()
	answer, err := ask(ctx)
	switch {
	case err == nil:
	case ctx.Err() != nil || page.Status(err) == http.StatusServiceUnavailable:
		t.Trouble = "Your server is out of reach, so this page lacks what only it knows."
	default:
		t.Trouble = page.Explain(err)
	}
	return answer, err == nil
}
