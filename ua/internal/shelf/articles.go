package shelf

import (
	"slices"

	"example.org/ums/ua/internal/spool"
)

// groups returns the named targets that a message was posted to, wherever the user
// has put its copies since. A copy that was only filed in a target's folder is no post.
func (m Message) groups() (in []spool.Group) {
	if len(m.Copies) == 0 || m.Gone() {
		return nil
	}
	if m.IsAlert() {
		return []spool.Group{Alerts}
	}
	for _, p := range m.Posts {
		if slot := p.slot(); slot != firstSlot && slot != sentSlot {
			in = append(in, spool.Group(p.Verdict.Folder))
		}
	}
	return in
}

// Spool makes a message an article in each group that it was posted to.
func (tx Tx) Spool(m Message) { spool.Tx{Tx: tx.Tx.Tx}.Place(m.ID, m.Head.Summary, m.groups()) }

// respool follows a change to a message. One that is gone has only its ID.
func (tx Tx) respool(was, now Message) {
	if !slices.Equal(was.groups(), now.groups()) {
		tx.Spool(now)
	}
}
