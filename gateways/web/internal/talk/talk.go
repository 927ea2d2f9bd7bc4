// Package talk shows the conversations in shared targets, and with people: as chat, as a
// list of threads, or as articles, whichever suits their kind.
package talk

import (
	"context"
	"embed"
	"errors"
	"slices"
	"strings"
	"time"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

//go:embed *.html
var templates embed.FS

// patience bounds each wait for a server.
const patience = 5 * time.Second

// Add adds the pages.
func Add(site *user.Site) {
	site.Handle("GET /talk", within(show))
	site.Handle("GET /talk/present", within(showPresent))
	site.Handle("GET /talk/files/{id}", showFiles)
	site.Handle("POST /talk/say", within(say))
	site.Handle("POST /talk/read", within(markRead))
	site.Handle("POST /talk/read-all", within(markAllRead))
	site.Handle("POST /talk/take-back", within(takeBack))
}

// visit is one to a conversation.
type visit struct {
	*user.Visit
	desk.Listing
}

// within gives a handler the conversation that the field "name" names.
func within(handle func(visit) error) func(*user.Visit) error {
	return func(v *user.Visit) error {
		listing, err := locate(v, v.Field("name"))
		switch {
		case errors.Is(err, wire.NotFound):
			return elsewhere(v)
		case err != nil:
			return err
		case listing.Kind == desk.Folder:
			return elsewhere(v)
		}
		return handle(visit{v, listing})
	}
}

func locate(v *user.Visit, name string) (desk.Listing, error) {
	if name == "" {
		return desk.Listing{}, wire.NotFound
	}
	all, err := v.Desk.Listings(desk.Place{})
	if at := slices.IndexFunc(all, func(l desk.Listing) bool { return l.Kind != desk.Folder && l.Name == name }); at >= 0 {
		return all[at], nil
	} else if err != nil {
		return desk.Listing{}, err
	}
	ctx, stop := context.WithTimeout(v.Context(), patience)
	defer stop()
	place, err := v.Desk.Locate(ctx, name)
	if err != nil {
		return desk.Listing{}, err
	}
	all, err = v.Desk.Listings(place)
	if at := slices.IndexFunc(all, func(l desk.Listing) bool { return l.Place == place }); at >= 0 {
		return all[at], nil
	}
	return desk.Listing{}, errors.Join(err, wire.NotFound)
}

// elsewhere answers for a name that is no conversation's.
func elsewhere(v *user.Visit) error {
	name := v.Field("name")
	if !v.Scripted() && v.R.URL.Path == link.Talk("") {
		targets, _ := v.Desk.Targets() // The cache has just been read.
		if slices.ContainsFunc(targets, func(t ua.Target) bool { return strings.EqualFold(t.Name, name) && !t.Rights.Read }) {
			return v.Done(link.About(name), "")
		}
		if folder, err := v.Desk.Folder(ua.Folder(name)); err == nil {
			return v.Done(link.Folder(folder.Name), "")
		}
	}
	return wire.NotFound.Errorf("you are in no room or group called %.80q; it may have been closed down, or you may have left it", name)
}

func show(v visit) error {
	if v.Target == nil || v.Target.Unstored {
		return showChat(v)
	}
	switch v.Target.Kind {
	case target.Room, target.Live:
		return showChat(v)
	case target.Group, target.Forum:
		return showThreads(v)
	case target.Blog, target.Digest:
		return showArticles(v)
	}
	return v.Done(link.Folder(ua.Folder(v.Name)), "")
}

// address returns one for the conversation, with more of a query.
func (v visit) address(path string, query ...string) string {
	return link.With(path, append(query, "name", v.Name)...)
}

// head is the top of a conversation's page.
type head struct {
	desk.Listing
	Icon string
	// About leads to its members or to the person, and Write to a new post or mail.
	About, Write string
	// Present is where the script learns who is online, if that can be known.
	Present string
	// Here is the page's address.
	Here string
}

func (v visit) head() head {
	h := head{Listing: v.Listing, About: link.Contact(keys.Address(v.Name)), Write: link.WriteTo(v.Name), Here: v.Here()}
	if v.Target != nil {
		h.Icon, h.About = user.KindIcon(v.Target.Kind), link.About(v.Name)
	}
	return h
}

func (v visit) pageHead() page.Head { return page.Head{Title: v.Name, Within: link.Talk(v.Name)} }
