package folder

import (
	"strings"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
)

// Create makes a folder that is not subscribed, unless its name was.
func (s Tx) Create(name string) error {
	name, err := Vacant(s.Tx, name)
	if err != nil {
		return err
	}
	s.MakeFolder(name)
	if _, said := s.Subscribed(name); !said {
		s.Subscribe(name, false)
	}
	return nil
}

// Rename renames a folder and those below it. Of the inbox, it moves the mail.
func (s Tx) Rename(from, to string) error {
	// Only the letter case may be changing.
	to, err := Vacant(s.Tx, to)
	if err != nil && (to == "" || replica.Fold(to) != replica.Fold(from)) {
		return err
	}
	if shelf.IDOf(from) == shelf.Inbox {
		if err == nil {
			s.transfer(shelf.Inbox, s.Numbers(shelf.Inbox), s.MakeFolder(to).ID, shelf.Tx.Move)
		}
		return err
	}
	return s.renameTree(from, to)
}

func (s Tx) renameTree(from, to string) error {
	renamed, depth := map[shelf.FolderID]string{}, strings.Count(from, "/")+1
	for _, f := range s.Folders() {
		if !strings.HasPrefix(replica.Fold(f.Name)+"/", replica.Fold(from)+"/") {
			continue
		}
		if f.Fixed {
			return fixedFolder(f)
		}
		renamed[f.ID] = strings.Join(append([]string{to}, strings.Split(f.Name, "/")[depth:]...), "/")
	}
	if len(renamed) == 0 {
		return noFolder(from)
	}
	for id, name := range renamed {
		if other, _ := s.FindFolder(name); other.ID != id {
			if _, err := Vacant(s.Tx, name); err != nil {
				return err
			}
		}
	}
	for id, name := range renamed {
		s.RenameFolder(id, name)
	}
	return nil
}

func fixedFolder(f shelf.Folder) error {
	return wire.Denied.Errorf("%q is a standard folder or a target's, and cannot be renamed or deleted", f.Name)
}

// Destroy deletes a folder and the copies in it.
func (s Tx) Destroy(name string) error {
	f, err := Existing(s.Tx, name)
	if err != nil {
		return err
	}
	if f.Fixed {
		return fixedFolder(f)
	}
	err = s.dropChosen(f.ID, s.Numbers(f.ID), func(shelf.Copy) bool { return true })
	s.DeleteFolder(f)
	return err
}
