// Package compose writes mail: the composer, its attachments, and the step that shows how
// each recipient will get it. Package drafts keeps what has been typed.
//
// The query of every request says how the draft began, so that whichever comes first can
// make its working copy.
package compose

import (
	"embed"
	"errors"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"

	"example.org/ums/gateways/web/internal/compose/drafts"
	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

//go:embed *.html
var templates embed.FS

// visit is a request with the account's drafts.
type visit struct {
	*user.Visit
	drafts drafts.Account
}

// Add adds the pages.
func Add(site *user.Site) {
	store := drafts.NewStore(filepath.Join(site.Place.Dir, "drafts"))
	for pattern, handle := range map[string]func(visit) error{
		"GET " + link.Compose:              visit.show,
		"POST " + link.Compose:             visit.submit,
		"POST " + link.Compose + "/save":   visit.autosave,
		"POST " + link.Compose + "/file":   visit.file,
		"POST " + link.Compose + "/attach": visit.upload,
		"POST " + link.Compose + "/routes": visit.showRoutes,
	} {
		site.Handle(pattern, func(v *user.Visit) error { return handle(visit{v, store.Of(v.Desk)}) })
	}
}

// composer is the page.
type composer struct {
	drafts.Draft
	Title, Action string
	Tab           drafts.Key
	// About is the message that it answers or passes on, if that is here.
	About *about
	// Formatted says that the message in Drafts has formatting, which the draft will lose.
	Formatted bool
	Routes    routes
	Refusal   string
	// Known are the recipients to suggest.
	Known []string
	// Stray are the drafts that the Drafts folder does not lead to.
	Stray []about
	Limit int64
}

// about leads to a message or a draft.
type about struct{ URL, Subject, From string }

var (
	composerView = page.NewView[composer](templates, "composer.html", "files.html", "routes.html")
	endedView    = page.NewView[drafts.End](templates, "ended.html")
)

var head = page.Head{Title: "Write"}

func (v visit) show() error {
	if v.Refreshing() { // Only the sidebar is live.
		return endedView.Show(v.Visit.Visit, head, drafts.End{})
	}
	key, err := v.keyToShow()
	if err != nil {
		return err
	}
	var c composer
	if c.Draft, err = v.drafts.Get(key); errors.Is(err, drafts.ErrNone) {
		c, err = v.begin()
		c.Key = key
	}
	if err != nil {
		return err
	} else if c.End != nil {
		return endedView.Show(v.Visit.Visit, head, *c.End)
	}
	return v.draw(c, http.StatusOK)
}

func (v visit) keyToShow() (drafts.Key, error) {
	switch {
	case v.Field("key") != "":
		return drafts.ParseKey(v.Field("key"))
	case v.Field("draft") != "":
		id, err := v.ID("draft")
		return v.drafts.KeyFor(id), err
	}
	return drafts.NewKey(), nil
}

func (v visit) draw(c composer, status int) (err error) {
	c.Title, c.Action, c.Tab, c.Limit = "New message", v.address(""), drafts.NewKey(), drafts.MaxAttached
	switch {
	case c.Origin.Forwards != tism.ID{}:
		c.Title, c.About = "Forward", v.about(c.Origin.Forwards)
	case c.Origin.Answers != tism.ID{} || c.Origin.InReplyTo != "":
		c.Title, c.About = "Reply", v.about(c.Origin.Answers)
	case c.Fields == drafts.Fields{}:
		c.Stray = v.stray(c.Key)
	}
	if c.Known, err = v.known(); err != nil {
		return err
	}
	return composerView.Show(v.Visit.Visit, page.Head{Title: head.Title, Status: status}, c)
}

func (v visit) about(id tism.ID) *about {
	m, err := v.Desk.Message(id)
	if err != nil {
		return nil
	}
	return &about{link.Message(id), m.Subject, string(m.From)}
}

func (v visit) stray(except drafts.Key) (all []about) {
	for _, d := range v.drafts.Open() {
		if _, err := v.Desk.Message(d.Current()); err != nil && d.Unfiled() && d.Key != except {
			all = append(all, about{URL: link.With(link.Compose, "key", string(d.Key)), Subject: d.Fields.Subject})
		}
	}
	return all
}

func (v visit) known() (all []string, _ error) {
	const most = 5000
	targets, err := v.Desk.Targets()
	if err != nil {
		return nil, err
	}
	for _, t := range targets {
		if t.Rights.Post && !t.Removed && !t.Expired {
			all = append(all, desk.Listed(t.Name))
		}
	}
	contacts, err := v.Desk.Contacts()
	for _, c := range contacts {
		if c.Standing != ua.Blocked {
			all = append(all, string(c.Address))
		}
	}
	return all[:min(len(all), most)], err
}

// address returns that of the page, for a draft or for the form's action.
func (v visit) address(key drafts.Key) string {
	query := []string{"key", string(key), "back", v.cameFrom()}
	for _, name := range []string{"to", "reply", "all", "in", "forward", "draft"} {
		query = append(query, name, v.R.URL.Query().Get(name))
	}
	return link.With(link.Compose, query...)
}

// cameFrom returns the page that led here, if the user would want it back.
func (v visit) cameFrom() string {
	if from, err := url.Parse(v.R.Referer()); err == nil && from.Host == v.R.Host && !v.R.Form.Has("back") {
		v.R.Form.Set("back", from.RequestURI())
	}
	back := v.Back("")
	// The page of a draft's message goes with the message.
	if draft := v.Field("draft"); strings.HasPrefix(back, link.Compose) || strings.HasPrefix(back, link.Login) || draft != "" && strings.Contains(back, draft) {
		return ""
	}
	return back
}
