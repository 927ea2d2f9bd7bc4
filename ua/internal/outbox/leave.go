package outbox

import (
	"slices"

	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
)

// FiledAway returns the messages that only a target's list holds, and of which
// the user has put a copy in some other folder to keep it.
func (tx Tx) FiledAway(t replica.Held) (filed []shelf.Message) {
	unwanted := []shelf.FolderID{shelf.IDOf(t.Title.Name), shelf.Trash, shelf.Junk, shelf.Refused}
	chain, seen := tx.Chain(t), map[tism.ID]bool{}
	var posted []tism.ID
	for _, link := range chain {
		posted = append(posted, tx.MessagesIn(link.ID)...)
	}
	outside := func(l replica.Listing) bool {
		return !slices.ContainsFunc(chain, func(link replica.Held) bool { return link.ID == l.Target })
	}
	for _, id := range posted {
		m, err := tx.Message(id)
		if err != nil || m.Unreadable || m.Gone() || seen[id] || slices.ContainsFunc(tx.Listings(id), outside) {
			continue
		}
		seen[id] = true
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
	tx.ForgetJoining(t.Title.Name)
	filed := tx.FiledAway(t)
	for _, m := range filed {
		tx.Keep(m)
	}
	for _, link := range tx.Chain(t) {
		tx.Leave(link.ID)
	}
	tx.DeleteFolder(shelf.Folder{ID: shelf.IDOf(t.Title.Name), Name: t.Title.Name})
	return len(filed)
}

// Salvage is [Tx.Rescue] for the targets that another device has quit, and must
// precede their expiry.
func (tx Tx) Salvage(hasLarge func(tism.ID) bool) {
	for _, t := range tx.Lingering() {
		for _, m := range tx.FiledAway(t) {
			if !tx.WasKept(m.ID) {
				tx.rescue(m, hasLarge)
			}
		}
	}
}

// DestroyTarget has every replica of one of the user's own targets drop its list, and
// then quits it.
func (tx Tx) DestroyTarget(t replica.Held) (kept int) {
	for _, link := range tx.Chain(t) {
		if link.Owns() {
			tx.Amend(link.Access, func(terms *target.Terms) { terms.Phase = target.Destroyed })
		}
	}
	return tx.Quit(t)
}
