package mail

import (
	"fmt"
	"net/http"
	"slices"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

type folder struct {
	ua.FolderInfo
	Title, Icon string
	// About is set for that of a target.
	About string
	Rows  []row
	Tools tools
	Pager pager
}

// Is reports whether it is one of some standard folders.
func (f folder) Is(names ...ua.Folder) bool { return slices.Contains(names, f.Name) }

// Disposable reports whether it can be emptied.
func (f folder) Disposable() bool { return f.Is(ua.Trash, ua.Junk, ua.Refused) }

var folderView = page.NewView[folder](templates, "folder.html", "rows.html", "tools.html")

func namedFolder(v *user.Visit) (ua.FolderInfo, error) {
	return v.Desk.Folder(ua.Folder(v.Field("name")))
}

func showFolder(v *user.Visit) (err error) {
	var f folder
	if f.FolderInfo, err = namedFolder(v); err != nil {
		return err
	}
	l, err := newLister(v)
	if err != nil {
		return err
	}
	if f.Title, f.Icon = l.place(f.Name); f.OfTarget() {
		f.About = link.About(string(f.Name))
	}
	if f.Tools, err = newTools(v, f.Name, v.Here()); err != nil {
		return err
	}
	strands, err := f.turn(v)
	if err != nil {
		return err
	}
	for _, s := range strands {
		r := l.strand(s)
		r.IDs, r.Request = spellIDs(s.Messages), requestOf(v.Desk.Filed(s.Row))
		f.Rows = append(f.Rows, r)
	}
	return folderView.Show(v.Visit, page.Head{Title: f.Title, Within: link.Folder(f.Name)}, f)
}

// turn returns the page that is asked for, latest first, and sets the pager.
func (f *folder) turn(v *user.Visit) ([]ua.Strand, error) {
	at := func(field string, c cursor) string {
		if c.isZero() {
			return ""
		}
		return link.With("/folder", "name", string(f.Name), field, c.String())
	}
	after, err := readCursor(v, "after")
	if err != nil {
		return nil, err
	}
	if !after.isZero() {
		// What is left before the top is shown as a whole page.
		if found, err := v.Desk.BrowseThreads(f.Name, ua.Point(after), false, pageSize); err != nil || !cursor(found.Next).isZero() {
			f.Pager = pager{Newer: at("after", cursor(found.Next)), Older: at("before", after.nudged(1))}
			slices.Reverse(found.All)
			return found.All, err
		}
	}
	before, err := readCursor(v, "before")
	if err != nil {
		return nil, err
	}
	found, err := v.Desk.BrowseThreads(f.Name, ua.Point(before), true, pageSize)
	f.Pager = pager{Newer: at("after", before.nudged(-1)), Older: at("before", cursor(found.Next))}
	return found.All, err
}

func readFolder(v *user.Visit) error {
	f, err := namedFolder(v)
	if err == nil {
		err = v.Desk.MarkAllRead(v.Context(), desk.Place{Kind: desk.Folder, Name: string(f.Name)})
	}
	if err != nil {
		return err
	}
	return v.Done(link.Folder(f.Name), "All of it is marked as read.")
}

func emptyFolder(v *user.Visit) error {
	f, err := namedFolder(v)
	if err != nil {
		return err
	}
	if !(folder{FolderInfo: f}).Disposable() {
		return page.Refusef(http.StatusUnprocessableEntity, "only Trash, Junk and Refused can be emptied; delete the messages first")
	}
	if v.Field("next") != fmt.Sprint(f.Next) {
		return page.Refusef(http.StatusConflict, "nothing was deleted, since more has come here meanwhile; look at the folder again first")
	}
	if err := drain(v, f.Name, func(ids ...tism.ID) error { return v.Desk.RemoveFrom(f.Name, ids...) }); err != nil {
		return err
	}
	return v.Done(link.Folder(f.Name), "Emptied.")
}

// drain hands over what a folder has, a page at a time. It starts with the latest, so
// that it leaves what arrives meanwhile.
func drain(v *user.Visit, name ua.Folder, take func(...tism.ID) error) error {
	for before := (ua.Point{}); v.Context().Err() == nil; {
		rows, err := v.Desk.Browse(name, before, true, ua.MaxPage)
		if len(rows) == 0 {
			return err
		}
		ids := make([]tism.ID, len(rows))
		for i, r := range rows {
			ids[i] = r.ID
		}
		if err := take(ids...); err != nil {
			return err
		}
		before = ua.Point{Time: rows[0].Posted, ID: rows[0].ID}
	}
	return v.Context().Err()
}
