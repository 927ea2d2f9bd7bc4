package shelf

import (
	"example.org/ums/ua/internal/state"
)

// imported has the entries that a gateway filed before the user left its agent. Their
// dates would not do, since the gateway chooses those.
const imported state.Table[bool] = "imported" // entry

// VouchForImports logs what the user's gateway has filed so far. Call it before a move.
func (tx Tx) VouchForImports() {
	for m := range tx.scan(nil) {
		for _, p := range m.Posts {
			sender := m.Head.Author
			if p.Poster != nil {
				sender = *p.Poster
			}
			if p.Filing != nil && tx.Self.IsPresentGateway(sender) {
				imported.Init(tx.State, state.Row(p.Entry[:]), true)
			}
		}
	}
}

// mayFile reports whether a gateway may choose a post's folder, date and flags. One that
// the user has left only passes internet mail on.
func (tx Tx) mayFile(a Arrival) bool {
	if tx.Self.IsPresentGateway(a.Sender) {
		return true
	}
	entry := a.Item.Entry.ID()
	vouched, _ := imported.Get(tx.State, state.Row(entry[:]))
	return vouched
}
