package spool

import (
	"slices"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/present"
)

// maxThread bounds the references of an article.
const maxThread = 10

// grant lets the first to claim an identifier keep it. Newsreaders take two articles
// that share one for the same, and would hide either.
func (tx Tx) grant(id tism.ID, s tism.Summary) string {
	if claimed := present.IDOf(id, s); !holders.Has(tx.DB, tx.Blind(claimed)) {
		return claimed
	}
	return present.MessageID(id)
}

// Holder returns the article that has a Message-ID.
func (tx Tx) Holder(messageID string) (tism.ID, bool) { return holders.Get(tx.DB, tx.Blind(messageID)) }

// thread returns the references of an answer, which hold its thread together even if
// its parent is taken back. It trims them as RFC 5537 says, in section 3.4.4.
func (tx Tx) thread(parent string) []string {
	id, known := tx.Holder(parent)
	if !known {
		return nil
	}
	r, _ := tx.Record(id)
	if len(r.Thread) == maxThread {
		r.Thread = slices.Delete(r.Thread, 1, 2)
	}
	return append(r.Thread, parent)
}
