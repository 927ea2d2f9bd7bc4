package replica

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// published has the open targets whose invites this device has given the agent.
const published kv.Table[kv.Mark] = "published" // target

// Unpublished returns the invites of the user's open targets that the agent may
// lack. Each gives the usual rights of its target, and never more.
func (tx *Tx) Unpublished() (due []wire.Opening) {
	for _, t := range tx.Named() {
		if !t.Owns() || published.Has(tx.DB, t.ID[:]) {
			continue
		}
		charter := tx.OwnCharter(t.Access)
		if p := charter.Policy; p.Audience == target.Invitees || p.Phase != target.Open || charter.Alive(tx.Now) != nil {
			continue
		}
		// Members check the name against the title that they can open.
		title, err := t.OpenTitle(charter.Policy.Title)
		if invite, unfit := t.Invite(t.Home, title.Usual()); err == nil && unfit == nil {
			due = append(due, wire.Opening{Name: Fold(title.Name), Target: t.ID, Post: invite.Post, Read: invite.Read})
		}
	}
	return due
}

// Published records that the agent has a target's invite.
func (tx *Tx) Published(id target.ID) { published.Put(tx.DB, id[:], kv.Mark{}) }
