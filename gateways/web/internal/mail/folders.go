package mail

import (
	"errors"
	"net/http"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

type folderLine struct {
	ua.FolderInfo
	Title, Icon, URL, About string
	// Own says that the user has made it.
	Own bool
}

var foldersView = page.NewView[[]folderLine](templates, "folders.html")

// isOwn reports whether the user may rename and delete a folder, and file what they like in it.
func isOwn(f ua.FolderInfo) bool { return !f.Fixed && f.Name != ua.Alerts }

func showFolders(v *user.Visit) error {
	l, err := newLister(v)
	if err != nil {
		return err
	}
	folders, err := v.Desk.Folders()
	if err != nil {
		return err
	}
	lines := make([]folderLine, len(folders))
	for i, f := range folders {
		line := folderLine{FolderInfo: f, URL: link.Folder(f.Name), Own: isOwn(f)}
		if line.Title, line.Icon = l.place(f.Name); f.OfTarget() {
			line.About = link.About(string(f.Name))
		}
		lines[i] = line
	}
	return foldersView.Show(v.Visit, page.Head{Title: "Folders"}, lines)
}

func makeFolder(v *user.Visit) error {
	name, err := ua.ParseFolder(v.Field("name"))
	if err == nil {
		err = v.Desk.CreateFolder(name)
	}
	if err == nil {
		err = v.Desk.Subscribe(name, true) // Some mail clients show no other.
	}
	if err != nil {
		return err
	}
	return v.Done(link.Folders, "The folder is made.")
}

func ownFolder(v *user.Visit) (ua.FolderInfo, error) {
	f, err := namedFolder(v)
	if err == nil && !isOwn(f) {
		err = page.Refusef(http.StatusForbidden, "only a folder that you have made can be renamed or deleted")
	}
	return f, err
}

func renameFolder(v *user.Visit) error {
	f, err := ownFolder(v)
	if err != nil {
		return err
	}
	to, err := ua.ParseFolder(v.Field("to"))
	if err == nil && to != f.Name {
		err = v.Desk.RenameFolder(f.Name, to)
	}
	if err == nil {
		err = errors.Join(v.Desk.Subscribe(f.Name, false), v.Desk.Subscribe(to, true))
	}
	if err != nil {
		return err
	}
	return v.Done(link.Folders, "The folder is renamed.")
}

func deleteFolder(v *user.Visit) error {
	f, err := ownFolder(v)
	if err != nil {
		return err
	}
	// Deleting destroys what is left, so look again for what has come meanwhile.
	for left := f; left.Messages > 0 && err == nil; {
		if err = drain(v, f.Name, func(ids ...tism.ID) error { return v.Desk.MoveFrom(v.Context(), f.Name, ua.Trash, ids...) }); err == nil {
			left, err = v.Desk.Folder(f.Name)
		}
	}
	if err == nil {
		err = v.Desk.DeleteFolder(f.Name)
	}
	if err == nil {
		err = v.Desk.Subscribe(f.Name, false)
	}
	if err != nil {
		return err
	}
	return v.Done(link.Folders, "The folder is deleted, and anything that it had is in Trash.")
}
