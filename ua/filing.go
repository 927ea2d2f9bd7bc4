package ua

import (
	"context"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/folder"
)

// ErrNotFetched means that a large message must first be read with [Agent.Body].
var ErrNotFetched = folder.ErrNotFetched

// Move leaves messages in one folder, which it makes if need be. Moving one out
// of Requests accepts its sender, and moving one out of a target whose messages
// expire keeps it, unless it goes where unwanted mail goes. Keeping may fail with
// [ErrNotFetched].
func (a *Agent) Move(to Folder, ids ...tism.ID) error {
	to, err := ParseFolder(string(to))
	if err != nil {
		return err
	}
	return folder.ChangeMany(a.device, ids, func(s folder.Tx, some []tism.ID) error { return s.MoveAll(some, string(to)) })
}

// MoveFrom is Move for the copies in one folder, to another that exists. Those elsewhere
// stay. It fetches any body that keeping them takes.
func (a *Agent) MoveFrom(ctx context.Context, from, to Folder, ids ...tism.ID) error {
	return folder.MoveFrom(ctx, a.device, string(from), string(to), ids)
}

// Remove deletes all of the user's copies of messages, on all their devices, and
// frees the quota. In a target that is not theirs, the post stays for everyone else.
func (a *Agent) Remove(ids ...tism.ID) error {
	return folder.ChangeMany(a.device, ids, folder.Tx.Remove)
}

// RemoveFrom is Remove for the copies in one folder. Those elsewhere stay.
func (a *Agent) RemoveFrom(name Folder, ids ...tism.ID) error {
	return folder.ChangeMany(a.device, ids, func(s folder.Tx, some []tism.ID) error { return s.RemoveFrom(string(name), some) })
}
