package ua

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
)

// Folder is the name of a folder, as a string. Letter case does not tell two apart.
type Folder = shelf.Folder

// The folders that every account has.
const (
	Inbox Folder = shelf.Inbox
	Sent  Folder = shelf.Sent
	// Requests has mail from strangers. Moving a message out accepts its sender.
	Requests Folder = shelf.Requests
	// Refused has mail from blocked senders, and whatever was found forged.
	Refused Folder = shelf.Refused
	// All is no folder, but lists every received message that is not refused.
	All Folder = shelf.All
)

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

// FolderInfo describes a folder.
type FolderInfo struct {
	Name     Folder
	Messages int
}

// Folders returns the standard folders, then the others by name.
func (a *Agent) Folders() ([]FolderInfo, error) {
	return viewFull(a, func(s session) (all []FolderInfo, _ error) {
		for _, folder := range s.Folders() {
			all = append(all, FolderInfo{folder, s.Count(folder)})
		}
		return all, nil
	})
}

func (s session) existingFolder(name Folder) (Folder, error) {
	folder, ok := s.FindFolder(name)
	if !ok {
		return "", wire.NotFound.Errorf("you have no folder or target %.80q; `ums folders` lists yours", name)
	}
	return folder, nil
}

// ErrNotFetched means that a large message must first be read with [Agent.Body].
var ErrNotFetched = errors.New("its body has not been fetched")

// Move puts messages in a folder, which it makes if need be. Moving one out of
// Requests accepts its sender, and moving one out of a target whose messages
// expire keeps it, unless it goes where unwanted mail goes. Keeping may fail with
// [ErrNotFetched].
func (a *Agent) Move(to Folder, ids ...tism.ID) error {
	to, err := ParseFolder(string(to))
	if err != nil {
		return err
	}
	unwanted := slices.Contains([]string{string(Requests), string(Refused), "junk", "spam", "trash"}, replica.Fold(to))
	return a.changeMany(ids, func(s session, some []tism.ID) error {
		folder := s.MakeFolder(to)
		for _, id := range some {
			m, err := s.Message(id)
			if err != nil {
				return err
			}
			if slices.Contains(m.Folders, Requests) && !unwanted && s.Trust(m.Sender) == Verified {
				s.Welcome(m.Sender.Address)
			}
			if s.Move(id, folder); unwanted || !s.Expiring(id) {
				continue
			}
			if m.Size > tism.MaxSmall && !a.bodies.Has(id) {
				return fmt.Errorf("%.10s would expire with its mailbox, and %w", id, ErrNotFetched)
			}
			s.Keep(m)
		}
		return nil
	})
}

// Remove deletes the user's copy of messages, on all their devices, and frees
// the quota. In a target that is not theirs, the post stays for everyone else.
func (a *Agent) Remove(ids ...tism.ID) error {
	return a.changeMany(ids, func(s session, some []tism.ID) error {
		for _, id := range some {
			if t, _ := s.TISM(id); t.Large() && s.Sending(id) && !a.bodies.Has(id) {
				return fmt.Errorf("%.10s is still waiting to be passed on, and the server has the only copy; sync first, or `ums outbox cancel` it", id)
			}
		}
		s.Delete(some)
		return nil
	})
}

// changeMany checks that messages exist, and then changes them in transactions
// that are short however many they are.
func (a *Agent) changeMany(ids []tism.ID, change func(session, []tism.ID) error) error {
	const step = 500
	for _, each := range []func(session, []tism.ID) error{session.haveAll, change} {
		for some := range slices.Chunk(ids, step) {
			if err := a.updateFull(func(s session) error { return each(s, some) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s session) haveAll(ids []tism.ID) error {
	for _, id := range ids {
		if _, err := s.Message(id); err != nil {
			return err
		}
	}
	return nil
}
