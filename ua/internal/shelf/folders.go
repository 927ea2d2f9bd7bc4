package shelf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

const (
	folders       state.Table[naming]       = "folder"     // its ID
	subscriptions state.Table[subscription] = "subscribed" // a name, folded
)

// FolderID is the lasting name of a folder: the one that it was made with,
// folded, and if that was in use, a zero byte and a number. So devices that make
// a folder at once make the same, and renaming one touches none of its mail.
type FolderID string

// The folders that every account has. Package ua documents them.
const (
	Inbox    FolderID = "inbox"
	Requests FolderID = "requests"
	Drafts   FolderID = "drafts"
	Sent     FolderID = "sent"
	Archive  FolderID = "archive"
	Junk     FolderID = "junk"
	Trash    FolderID = "trash"
	Refused  FolderID = "refused"
	// All is a list, and no folder.
	All FolderID = "*"
)

var standard = []FolderID{Inbox, Requests, Drafts, Sent, Archive, Junk, Trash, Refused}

// Standard reports whether every account has the folder.
func (id FolderID) Standard() bool { return slices.Contains(standard, id) }

// IDOf returns the ID that a folder has if it is the first with its name.
func IDOf(name string) FolderID { return FolderID(replica.Fold(name)) }

type naming struct {
	Name string `cbor:"1,keyasint"`
	// Deleted counts only while the folder is empty, since another device may
	// have put mail in it meanwhile.
	Deleted bool `cbor:"2,keyasint,omitempty"`
}

type subscription struct {
	Name string `cbor:"1,keyasint"`
	On   bool   `cbor:"2,keyasint,omitempty"`
}

// Folder is a folder that exists.
type Folder struct {
	ID   FolderID
	Name string
	// Fixed marks a standard folder, or that of a target.
	Fixed bool
}

func standardFolder(id FolderID) (Folder, bool) {
	return Folder{id, string(id), true}, slices.Contains(standard, id)
}

// Folders returns the standard folders, then the others by name. Each named
// target has one. The caller must not change the list.
func (tx Tx) Folders() []Folder {
	if *tx.catalogue != nil {
		return *tx.catalogue
	}
	var all []Folder
	ids, names := map[FolderID]bool{}, map[string]bool{}
	add := func(f Folder) {
		// Devices may have given one name to two folders at once.
		for wanted, n := f.Name, 2; names[replica.Fold(f.Name)]; n++ {
			f.Name = fmt.Sprintf("%s (%d)", wanted, n)
		}
		if !ids[f.ID] {
			all, ids[f.ID], names[replica.Fold(f.Name)] = append(all, f), true, true
		}
	}
	for _, id := range standard {
		add(Folder{id, string(id), true})
	}
	for _, t := range tx.Named() {
		add(Folder{IDOf(t.Title.Name), t.Title.Name, true})
	}
	for _, f := range tx.madeFolders() {
		add(f)
	}
	slices.SortFunc(all[len(standard):], func(a, b Folder) int { return cmp.Compare(replica.Fold(a.Name), replica.Fold(b.Name)) })
	*tx.catalogue = all
	return all
}

// madeFolders returns the user's own, in order of their IDs.
func (tx Tx) madeFolders() (made []Folder) {
	for key, n := range folders.All(tx.State) {
		if id := FolderID(key.Row); !n.Deleted || tx.Count(id) > 0 {
			made = append(made, Folder{ID: id, Name: n.Name})
		}
	}
	slices.SortFunc(made, func(a, b Folder) int { return cmp.Compare(a.ID, b.ID) })
	return made
}

// Count returns how many messages a folder has.
func (tx Tx) Count(folder FolderID) int {
	l, _ := tx.Ledger(folder)
	return l.Messages
}

// Folder returns the folder with an ID.
func (tx Tx) Folder(id FolderID) (Folder, bool) {
	if f, ok := standardFolder(id); ok {
		return f, true
	}
	return tx.findFolder(func(f Folder) bool { return f.ID == id })
}

// FindFolder returns the folder with a name, in any letter case.
func (tx Tx) FindFolder(name string) (Folder, bool) {
	if f, ok := standardFolder(IDOf(name)); ok {
		return f, true
	}
	folded := replica.Fold(name)
	return tx.findFolder(func(f Folder) bool { return replica.Fold(f.Name) == folded })
}

func (tx Tx) findFolder(match func(Folder) bool) (Folder, bool) {
	if at := slices.IndexFunc(tx.Folders(), match); at >= 0 {
		return tx.Folders()[at], true
	}
	return Folder{}, false
}

// MakeFolder is FindFolder that makes the folder if there is none.
func (tx Tx) MakeFolder(name string) Folder {
	if f, exists := tx.FindFolder(name); exists {
		return f
	}
	id := IDOf(name)
	for n := 2; ; n++ {
		if _, taken := tx.Folder(id); !taken {
			break
		}
		id = FolderID(fmt.Sprintf("%s\x00%d", IDOf(name), n))
	}
	if _, again := folders.Get(tx.State, state.Row(id)); again {
		tx.RenameFolder(id, name)
	} else {
		tx.expectFolder(id, name)
	}
	return Folder{ID: id, Name: name}
}

// expectFolder names a folder that mail is put in, unless it has a name.
func (tx Tx) expectFolder(id FolderID, name string) {
	if !slices.Contains(standard, id) {
		name, _, _ = strings.Cut(name, "\x00")
		folders.Init(tx.State, state.Row(id), naming{Name: name})
		*tx.catalogue = nil
	}
}

// RenameFolder gives a folder that is not fixed another name.
func (tx Tx) RenameFolder(id FolderID, name string) {
	folders.Set(tx.State, state.Row(id), naming{Name: name})
	*tx.catalogue = nil
}

// DeleteFolder deletes a folder that is empty, and not fixed.
func (tx Tx) DeleteFolder(f Folder) {
	folders.Set(tx.State, state.Row(f.ID), naming{Name: f.Name, Deleted: true})
	tx.settleFolder(f.ID)
}

// settleFolder follows whatever may have made a folder come or go.
func (tx Tx) settleFolder(id FolderID) {
	*tx.catalogue = nil
	if n, _ := folders.Get(tx.State, state.Row(id)); n.Deleted && tx.Count(id) == 0 {
		if _, target := tx.Folder(id); !target {
			tx.dropLedger(id)
		}
	}
}

// Subscribe says whether mail clients should show the folder with a name.
func (tx Tx) Subscribe(name string, on bool) {
	subscriptions.Set(tx.State, state.Row(replica.Fold(name)), subscription{name, on})
}

// Subscribed returns what was last said of a name, if anything was.
func (tx Tx) Subscribed(name string) (on, said bool) {
	s, said := subscriptions.Get(tx.State, state.Row(replica.Fold(name)))
	return s.On, said
}

// Subscriptions returns the names that were subscribed to, and those of the
// folders of which nothing was said.
func (tx Tx) Subscriptions() (names []string) {
	exists := map[string]bool{}
	for _, f := range tx.Folders() {
		exists[replica.Fold(f.Name)] = true
		if on, said := tx.Subscribed(f.Name); on || !said {
			names = append(names, f.Name)
		}
	}
	var absent []string
	for _, s := range subscriptions.All(tx.State) {
		if s.On && !exists[replica.Fold(s.Name)] {
			absent = append(absent, s.Name)
		}
	}
	slices.Sort(absent)
	return append(names, absent...)
}
