package shelf

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ua/internal/replica"
)

// Reindex takes one step in giving the messages of an older cache their places in
// conversations, and reports whether there is more to do.
func (tx Tx) Reindex() (more bool) {
	const step = 1000
	after := tx.Progress().Reindex
	if after == nil {
		return false
	}
	var last kv.Key
	for _, was := range messages.Values(tx.DB, kv.Range{After: after, Limit: step}) {
		m, _ := tx.placeShared(was)
		tx.put(was, m)
		last = m.ID[:]
	}
	tx.Advance(func(p *replica.Progress) { p.Reindex = last })
	return last != nil
}
