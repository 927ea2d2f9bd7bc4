package ua

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

// Folder is the name of a folder. Letter case does not tell two apart.
type Folder string

// The folders that every account has.
const (
	Inbox Folder = "inbox"
	Sent  Folder = "sent"
	// Requests has mail from strangers. Moving a message out accepts its sender.
	Requests Folder = "requests"
	// Refused has mail from blocked senders, and whatever was found forged.
	Refused Folder = "refused"
	// All is no folder, but lists every received message that is not refused.
	All Folder = "*"
)

var standardFolders = []Folder{Inbox, Requests, Sent, Refused}

const maxFolder = 200

// ParseFolder checks the name of a folder or target.
func ParseFolder(text string) (Folder, error) {
	name := norm.NFC.String(strings.TrimSpace(text))
	odd := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	if name == "" || Folder(name) == All || len(name) > maxFolder || !utf8.ValidString(name) || strings.ContainsFunc(name, odd) {
		return "", fmt.Errorf("%.80q cannot be a name; use 1 to %d bytes of plain text", text, maxFolder)
	}
	return Folder(name), nil
}

// fold returns the form in which names are compared.
func fold[T ~string](name T) string {
	return cases.Fold().String(norm.NFC.String(strings.TrimSpace(string(name))))
}

// filing is where a message is, as all devices agree.
type filing struct {
	Folders []Folder `cbor:"1,keyasint"`
	// Verified says that the author was when it arrived, so it stays so if
	// their key changes later.
	Verified bool `cbor:"2,keyasint,omitempty"`
}

// FolderInfo describes a folder.
type FolderInfo struct {
	Name     Folder
	Messages int
}

// Folders returns the standard folders, then the others by name.
func (a *Agent) Folders() ([]FolderInfo, error) {
	return consult(a, func(s *session) (all []FolderInfo, _ error) {
		for _, folder := range s.allFolders() {
			all = append(all, FolderInfo{folder, s.count(folder)})
		}
		return all, nil
	})
}

func (s *session) allFolders() []Folder {
	var others []Folder
	for _, folder := range folders.All(s.state) {
		others = append(others, folder)
	}
	for _, title := range titles.All(s.state) {
		others = append(others, Folder(title.Name))
	}
	slices.SortFunc(others, func(a, b Folder) int { return cmp.Compare(fold(a), fold(b)) })
	return slices.Concat(standardFolders, slices.CompactFunc(others, func(a, b Folder) bool { return fold(a) == fold(b) }))
}

// findFolder returns a folder as it was first spelled.
func (s *session) findFolder(name Folder) (Folder, bool) {
	for _, folder := range append(s.allFolders(), All) {
		if fold(folder) == fold(name) {
			return folder, true
		}
	}
	return name, false
}

func (s *session) existingFolder(name Folder) (Folder, error) {
	folder, ok := s.findFolder(name)
	if !ok {
		return "", wire.NotFound.Errorf("you have no folder or target %.80q; `ums folders` lists yours", name)
	}
	return folder, nil
}

// Move puts messages in a folder, which it makes if need be. Moving one out of
// Requests accepts its sender, unless it goes where unwanted mail goes.
func (a *Agent) Move(to Folder, ids ...tism.ID) error {
	if _, err := ParseFolder(string(to)); err != nil {
		return err
	}
	return a.change(func(s *session) error {
		folder, exists := s.findFolder(to)
		if !exists {
			folders.Init(s.state, state.Row(fold(folder)), folder)
		}
		unwanted := slices.Contains([]string{string(Requests), string(Refused), "junk", "spam", "trash"}, fold(folder))
		for _, id := range ids {
			m, err := s.message(id)
			if err != nil {
				return err
			}
			if slices.Contains(m.Folders, Requests) && !unwanted && s.trust(m.Sender) == Verified {
				if err := s.accept(m.Sender.Address); err != nil {
					return err
				}
			}
			s.file(id, folder)
		}
		return nil
	})
}

// file moves a message. One that the user both sent and received stays in Sent.
func (s *session) file(id tism.ID, folder Folder) {
	m, _ := messages.Get(s.Tx, id[:])
	f, _ := filings.Get(s.state, state.Row(id[:]))
	if f.Folders = []Folder{folder}; len(m.Folders) > 1 && m.Folders[0] == Sent && folder != Sent {
		f.Folders = []Folder{Sent, folder}
	}
	filings.Set(s.state, state.Row(id[:]), f)
	s.shelve(id)
}

// shelve brings the index in line with where the state log says a message is.
func (s *session) shelve(id tism.ID) {
	if m, ok := messages.Get(s.Tx, id[:]); ok {
		s.addMessage(id, m)
	}
}

// shelfKeys returns a message's places in the index of folders.
func (s *session) shelfKeys(id tism.ID, m message) []kv.Key {
	var found []kv.Key
	for _, folder := range m.Folders {
		found = append(found, kv.Join(s.shelf(folder), id[:]))
	}
	if m.Received && !slices.Contains(m.Folders, Refused) {
		found = append(found, kv.Join(s.shelf(All), id[:]))
	}
	return found
}

func (s *session) shelf(folder Folder) kv.Key { return s.blind(fold(folder)) }

// shelved returns the messages of a folder within a range, whose After is an ID.
func (s *session) shelved(folder Folder, r kv.Range) []tism.ID {
	if r.Prefix = s.shelf(folder); r.After != nil {
		r.After = kv.Join(r.Prefix, r.After)
	}
	var ids []tism.ID
	for _, key := range shelves.Keys(s.Tx, r) {
		ids = append(ids, tism.ID(key[len(r.Prefix):]))
	}
	return ids
}

func (s *session) count(folder Folder) int {
	return shelves.Count(s.Tx, kv.Range{Prefix: s.shelf(folder)})
}
