package folder

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/shelf"
)

const maxName = 500

// Parse checks the name of a folder or target.
func Parse(text string) (string, error) {
	name := norm.NFC.String(strings.TrimSpace(text))
	odd := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	if slices.Contains(strings.Split(name, "/"), "") || name == string(shelf.All) || len(name) > maxName || !utf8.ValidString(name) || strings.ContainsFunc(name, odd) {
		return "", wire.Invalid.Errorf("%.80q cannot be a name; use 1 to %d bytes of plain text, with a slash only between two words", text, maxName)
	}
	return name, nil
}

func noFolder(name string) error {
	return wire.NotFound.Errorf("you have no folder or target %.80q; `ums folders` lists yours", name)
}

// Existing returns the folder with a name.
func Existing(s device.Tx, name string) (shelf.Folder, error) {
	f, ok := s.FindFolder(name)
	if !ok {
		return f, noFolder(name)
	}
	return f, nil
}

// WithID returns a folder unless it has been deleted.
func WithID(s device.Tx, id shelf.FolderID) (shelf.Folder, error) {
	f, ok := s.Folder(id)
	if !ok {
		return f, wire.NotFound.Errorf("the folder has been deleted")
	}
	return f, nil
}

// Vacant checks that a name can be given to a folder, and returns it as Parse does.
func Vacant(s device.Tx, name string) (string, error) {
	name, err := Parse(name)
	if _, taken := s.FindFolder(name); err == nil && taken {
		err = wire.Exists.Errorf("you have a folder or target called %q already; choose another name", name)
	}
	return name, err
}

// ToList is Existing for a listing, which can also be of [shelf.All].
func ToList(s device.Tx, name string) (shelf.FolderID, error) {
	if name == string(shelf.All) {
		return shelf.All, nil
	}
	f, err := Existing(s, name)
	return f.ID, err
}
