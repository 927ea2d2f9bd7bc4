// Package mail lists mail and everything else, and shows threads.
package mail

import (
	"embed"

	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/ua"
)

//go:embed *.html
var templates embed.FS

var homeView = page.NewView[[]ua.Row](templates, "home.html")

// Add adds the pages.
func Add(site *user.Site) {
	site.Handle("GET /{$}", func(v *user.Visit) error {
		rows, err := v.Desk.Browse(ua.Inbox, ua.Point{}, true, 50)
		if err != nil {
			return err
		}
		return homeView.Show(v.Visit, page.Head{Title: "Everything"}, rows)
	})
}
