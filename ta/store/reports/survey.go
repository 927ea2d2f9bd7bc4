package reports

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Survey is what an operator watches of the store.
type Survey struct {
	// Queues has those with posts.
	Queues map[tables.Destination]Backlog
	// Linked are the peers whose links the operator has given, in order.
	Linked []keys.Domain
	// Users counts the accounts that have not moved away, and NearlyFull those of
	// them that use over four fifths of their quotas.
	Users, NearlyFull int
}

// Backlog is the state of one queue.
type Backlog struct {
	Posts int
	// Since is when the oldest was accepted.
	Since tism.Time
}

// TakeSurvey reads a snapshot, and so never waits for the writer. Its time follows the
// numbers of accounts, peers and queued posts, and not that of stored messages.
func TakeSurvey(s *store.Store) (Survey, error) {
	return store.Read(s, func(tx *tables.Tx) (Survey, error) {
		survey := Survey{Queues: map[tables.Destination]Backlog{}}
		for to := range tx.Destinations() {
			survey.Queues[to] = backlog(tx, to)
		}
		for _, peer := range tables.Peers.Scan(tx.Tx, kv.Range{}) {
			if peer.Linked && !peer.Blocked {
				survey.Linked = append(survey.Linked, peer.Domain)
			}
		}
		for _, a := range tables.Accounts.Scan(tx.Tx, kv.Range{}) {
			if a.Moved != "" {
				continue
			}
			// Mail from strangers stops at nine tenths, which an account may then never pass.
			if survey.Users++; tx.AccountUsed(a.Name) > a.Quota-a.Quota/5 {
				survey.NearlyFull++
			}
		}
		return survey, nil
	})
}

// backlog reads few postings. A post is accepted after it was sealed, which is the
// time in its ID, so only one that was sealed before the oldest so far can be older.
func backlog(tx *tables.Tx, to tables.Destination) (b Backlog) {
	const maxRivals = 1000
	all := kv.Range{Prefix: to.Key()}
	entryIn := func(key kv.Key) target.EntryID { return target.EntryID(key[len(key)-len(target.EntryID{}):]) }
	var first target.EntryID
	for key := range tables.Queue.ScanKeys(tx.Tx, all) {
		if b.Posts++; b.Posts == 1 || entryIn(key).Compare(first) < 0 {
			first = entryIn(key)
		}
	}
	b.Since = tx.Queued(first).Since
	rivals := 0
	for key := range tables.Queue.ScanKeys(tx.Tx, all) {
		if id := entryIn(key); id.Time() < b.Since {
			b.Since = min(b.Since, tx.Queued(id).Since)
			if rivals++; rivals == maxRivals {
				break
			}
		}
	}
	return b
}
