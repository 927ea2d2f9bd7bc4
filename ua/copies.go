package ua

import (
	"context"
	"io"
	"time"

	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/folder"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/shelf"
)

// Number is the place of a copy in its folder on this device: IMAP's UID. Numbers
// rise, are on disk before they are shown, and are never used again. A method
// that takes numbers passes over any that are gone.
type Number = shelf.Number

// Copy is a message in one folder. A message can have several, each with its own
// flags, and takes up quota once.
type Copy struct {
	Number  Number
	Message tism.ID
	exact   bool
	Flags   []Flag
	// Received is when it arrived, here or where it was imported from.
	Received time.Time

	size  int64
	board *present.Board
	preloaded
}

// RoughSize is [Agent.MailSize] at no cost, and as a rule no less.
func (c Copy) RoughSize() int64 { return c.size }

// PostedIn returns the name that a shared target had when a post there made this
// copy. It is empty for any other mail, whatever folder that has been put in.
func (c Copy) PostedIn() string {
	if c.board == nil {
		return ""
	}
	return c.board.Name
}

func showRow(row shelf.Row) Copy {
	received := row.Received.Std()
	if row.Zone != 0 {
		received = received.In(time.FixedZone("", row.Zone))
	}
	return Copy{Number: row.Number, Message: row.Message, Flags: row.Flags, Received: received, size: row.Size, exact: row.Exact, board: row.Board}
}

// Revision is a state of a folder. The zero one is before anything.
type Revision struct{ of shelf.Revision }

// Update brings a view of a folder up to date.
type Update struct {
	Folder   FolderInfo
	Revision Revision
	// Whole says that Copies has all of the folder, so that any other is gone.
	// Otherwise it has those that are new, or whose flags have changed. Both
	// lists are in order of number.
	Whole  bool
	Copies []Copy
	Gone   []Number
}

// Look returns what has happened in a folder since a revision, at a cost that
// follows the change.
func (a *Agent) Look(id FolderID, since Revision) (Update, error) {
	return withLedgers(a, func(s session, ledger func(FolderID) shelf.Ledger) (Update, error) {
		f, err := folder.WithID(s.Tx, id)
		if err != nil {
			return Update{}, err
		}
		l := ledger(id)
		rows, gone, whole := s.Since(l, since.of)
		update := Update{Folder: folderInfo(f, l), Revision: Revision{l.Revision}, Whole: whole, Copies: make([]Copy, len(rows)), Gone: gone}
		for i, row := range rows {
			update.Copies[i] = showRow(row)
		}
		return update, nil
	})
}

// NoteRecent records that a mail client has been shown the copies before next.
func (a *Agent) NoteRecent(in FolderID, next Number) error {
	return a.apply(func(s session) { s.NoteRecent(in, next) })
}

// Expunge deletes those of some copies that have the flag [Deleted]. A message
// goes with its last copy, as by [Agent.Remove].
func (a *Agent) Expunge(in FolderID, numbers []Number) error {
	return folder.InSteps(a.device, numbers, func(s folder.Tx, some []Number) error { return s.Expunge(in, some) })
}

// Pair has the number of a copy in From, and that of what was made of it in To.
type Pair = folder.Pair

// CopyTo makes further copies, all of them or none. See also [Agent.Move].
func (a *Agent) CopyTo(ctx context.Context, from FolderID, numbers []Number, to FolderID) ([]Pair, error) {
	return folder.Transfer(ctx, a.device, from, numbers, to, shelf.Tx.Duplicate)
}

// MoveTo is CopyTo that leaves nothing behind.
func (a *Agent) MoveTo(ctx context.Context, from FolderID, numbers []Number, to FolderID) ([]Pair, error) {
	return folder.Transfer(ctx, a.device, from, numbers, to, shelf.Tx.Move)
}

// Filing is mail to put in a folder.
type Filing struct {
	Mail  io.Reader
	Flags []Flag
	// Received is when it first arrived, or zero for now.
	Received time.Time
}

// Append seals mail unchanged, and files it. It returns once the server has it
// or, offline, the outbox. In Sent it takes the place of the copy that sending
// the same message has left there. A second try within an hour of a failure, on the
// same open agent, files it once.
func (a *Agent) Append(ctx context.Context, to FolderID, f Filing) (Number, error) {
	flags, err := parseFlags(f.Flags)
	if err != nil {
		return 0, err
	}
	if _, err := viewFull(a, func(s session) (shelf.Folder, error) { return folder.WithID(s.Tx, to) }); err != nil {
		return 0, err
	}
	filing := &target.Filing{Folder: string(to)}
	for _, flag := range flags {
		filing.Flags = append(filing.Flags, string(flag))
	}
	if !f.Received.IsZero() {
		filing.Received = min(max(tism.At(f.Received), 1), tism.MaxTime)
		_, filing.Zone = f.Received.Zone()
	}
	message, err := a.composer().SealMail(ctx, f.Mail, tism.Filed)
	if err != nil {
		return 0, err
	}
	return folder.Keep(ctx, a.device, message, filing)
}
