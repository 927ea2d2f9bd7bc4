package outbox

import (
	"slices"

	"example.org/ums/target"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
)

// FiledAway returns the messages that only a target's list holds, and of which
// the user has put a copy in some other folder to keep it.
func (tx Tx) FiledAway(t replica.Held) (filed []shelf.Message) {
	unwanted := []shelf.FolderID{shelf.IDOf(t.Title.Name), shelf.Trash, shelf.Junk, shelf.Refused}
	for _, id := range tx.MessagesIn(t.ID) {
		m, err := tx.Message(id)
		elsewhere := slices.ContainsFunc(tx.Listings(id), func(l replica.Listing) bool { return l.Target != t.ID })
		if err != nil || m.Unreadable || m.Gone() || elsewhere {
			continue
		}
		if slices.ContainsFunc(m.Copies, func(c shelf.Copy) bool { return !slices.Contains(unwanted, c.Folder) }) {
			filed = append(filed, m)
		}
	}
	return filed
}

// Quit leaves a target, having made the messages that were filed away the user's
// own, and returns how many those are. Its folder stays only for as long as it
// has other mail.
func (tx Tx) Quit(t replica.Held) (kept int) {
	filed := tx.FiledAway(t)
	for _, m := range filed {
		tx.Keep(m)
	}
	tx.Leave(t.ID)
	tx.DeleteFolder(shelf.Folder{ID: shelf.IDOf(t.Title.Name), Name: t.Title.Name})
	return len(filed)
}

// DestroyTarget has every replica of one of the user's own targets drop its list, and
// then quits it.
func (tx Tx) DestroyTarget(t replica.Held) (kept int) {
	tx.Amend(t.Access, func(terms *target.Terms) { terms.Phase = target.Destroyed })
	return tx.Quit(t)
}
