package ua

import (
	"example.org/ums/ua/internal/folder"
	"example.org/ums/ua/internal/shelf"
)

// Folder is the name of a folder. Letter case does not tell two apart. A slash
// parts its levels, and those above a folder need not exist.
type Folder string

// The folders that every account has.
const (
	Inbox   = Folder(shelf.Inbox)
	Drafts  = Folder(shelf.Drafts)
	Sent    = Folder(shelf.Sent)
	Archive = Folder(shelf.Archive)
	Trash   = Folder(shelf.Trash)
	// Junk has the internet mail that the server's checks doubt.
	Junk = Folder(shelf.Junk)
	// Requests has sealed mail from strangers. Moving it out accepts its sender.
	Requests = Folder(shelf.Requests)
	// Refused has mail from blocked senders, and whatever was found forged.
	Refused = Folder(shelf.Refused)
	// All is no folder, but lists every received message that is not refused.
	All = Folder(shelf.All)
)

// FolderID names a folder, whatever it is renamed to.
type FolderID = shelf.FolderID

// ParseFolder checks the name of a folder or target.
func ParseFolder(text string) (Folder, error) {
	name, err := folder.Parse(text)
	return Folder(name), err
}

// FolderInfo describes a folder.
type FolderInfo struct {
	ID   FolderID
	Name Folder
	// Fixed marks a standard folder, or that of a target.
	Fixed                     bool
	Messages, Unseen, Deleted int
	// Size is no less than the sum of [Agent.MailSize].
	Size int64
	// Validity changes only if the folder's numbers may have come to mean
	// something else: it was deleted, or the device's cache was lost.
	Validity uint32
	// Next is the number that the next copy will get, and Recent the first that
	// [Agent.NoteRecent] has not covered.
	Next, Recent Number
	// Keywords are those that have been used in it.
	Keywords []Flag
}

// OfTarget reports whether what is posted to a target is filed in it.
func (f FolderInfo) OfTarget() bool { return f.Fixed && !f.ID.Standard() }

func folderInfo(f shelf.Folder, l shelf.Ledger) FolderInfo {
	return FolderInfo{
		ID: f.ID, Name: Folder(f.Name), Fixed: f.Fixed, Messages: l.Messages, Unseen: l.Unseen, Deleted: l.Deleted,
		Size: l.Size, Validity: l.Validity, Next: l.Next, Recent: l.Recent, Keywords: l.Keywords,
	}
}

func (a *Agent) folders(s session) folder.Tx { return folder.On(a.device, s.Tx) }

// withLedgers is viewFull for a function that needs the ledgers of folders. Only
// if one has yet to be begun does it write.
func withLedgers[R any](a *Agent, read func(session, func(FolderID) shelf.Ledger) (R, error)) (R, error) {
	begun := true
	result, err := viewFull(a, func(s session) (R, error) {
		return read(s, func(id FolderID) shelf.Ledger {
			l, ok := s.Ledger(id)
			begun = begun && ok
			return l
		})
	})
	if err == nil && !begun {
		err = a.update(func(s session) (err error) {
			result, err = read(s, s.BeginLedger)
			return err
		})
	}
	return result, err
}

// Folders returns the standard folders, then the others by name.
func (a *Agent) Folders() ([]FolderInfo, error) {
	return withLedgers(a, func(s session, ledger func(FolderID) shelf.Ledger) (all []FolderInfo, _ error) {
		for _, f := range s.Folders() {
			all = append(all, folderInfo(f, ledger(f.ID)))
		}
		return all, nil
	})
}

// Folder describes one folder.
func (a *Agent) Folder(name Folder) (FolderInfo, error) {
	return withLedgers(a, func(s session, ledger func(FolderID) shelf.Ledger) (FolderInfo, error) {
		f, err := folder.Existing(s.Tx, string(name))
		if err != nil {
			return FolderInfo{}, err
		}
		return folderInfo(f, ledger(f.ID)), nil
	})
}

// CreateFolder makes a folder as a mail client does, which subscribes to it or not.
func (a *Agent) CreateFolder(name Folder) error {
	return a.updateFull(func(s session) error { return a.folders(s).Create(string(name)) })
}

// RenameFolder renames a folder and those below it. Renaming the inbox moves its
// mail to a new folder (RFC 9051 section 6.3.6).
func (a *Agent) RenameFolder(from, to Folder) error {
	return a.updateFull(func(s session) error { return a.folders(s).Rename(string(from), string(to)) })
}

// DeleteFolder deletes a folder and the copies in it. Folders below it stay.
func (a *Agent) DeleteFolder(name Folder) error {
	return a.updateFull(func(s session) error { return a.folders(s).Destroy(string(name)) })
}

// Subscribe says whether mail clients should show the folder with a name, which
// need not exist.
func (a *Agent) Subscribe(name Folder, on bool) error {
	name, err := ParseFolder(string(name))
	if err != nil {
		return err
	}
	return a.updateFull(func(s session) error { s.Subscribe(string(name), on); return nil })
}

// Subscriptions returns those names. A folder that no mail client made is among
// them until it is unsubscribed.
func (a *Agent) Subscriptions() ([]Folder, error) {
	return viewFull(a, func(s session) (all []Folder, _ error) {
		for _, name := range s.Subscriptions() {
			all = append(all, Folder(name))
		}
		return all, nil
	})
}
