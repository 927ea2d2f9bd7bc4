package shelf

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ua/internal/replica"
)

// Downgrade makes the cache one of the format that had no conversations.
func (tx Tx) Downgrade() {
	for _, m := range messages.Values(tx.DB, kv.Range{}) {
		tx.Transcript().Change(m.ID, m.Lines, nil)
		identified.Delete(tx.DB, tx.identifiedKey(m))
		for i := range m.Posts {
			m.Posts[i].Shared, m.Posts[i].Board = "", nil
		}
		m.Lines, m.Identified = nil, nil
		messages.Put(tx.DB, m.ID[:], m)
	}
	tx.Advance(func(p *replica.Progress) { p.Format = 1 })
}
