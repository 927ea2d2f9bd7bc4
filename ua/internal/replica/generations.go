package replica

import (
	"errors"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// ErrOutdated fails every transaction of a process whose keys are older than the cache's.
var ErrOutdated = wire.Denied.Errorf("your keys have been replaced since this program started; start it again, and if that does not help run `ums device rekey`")

// Former has the first targets of the generations that were replaced, oldest
// first. The mail in them is still read. The state logs are not, since whoever has
// the old keys can write there with the server's help; each was copied to the next.
type Former struct{ Own, Inboxes, StateLogs []*target.Access }

func deriveFormer(accounts []keys.Account) (f Former) {
	for _, account := range accounts {
		own, inbox, stateLog := FirstTargets(account)
		f = Former{append(f.Own, own), append(f.Inboxes, inbox), append(f.StateLogs, stateLog)}
	}
	return f
}

// IsOwn reports whether a target is the own one of any generation.
func (s *Self) IsOwn(t *target.Access) bool { return t == s.Own || slices.Contains(s.Former.Own, t) }

// IsInbox reports whether a target is the public inbox of any generation.
func (s *Self) IsInbox(t *target.Access) bool {
	return t == s.Inbox || slices.Contains(s.Former.Inboxes, t)
}

func (s *Self) formerLog(id target.ID) *target.Access {
	for _, log := range s.Former.StateLogs {
		if log.ID == id {
			return log
		}
	}
	return nil
}

// Renewal returns what replaces one generation's card and first targets by those
// of another.
func (tx *Tx) Renewal(old, next keys.Account, identity keys.Identity) (wire.Renewal, error) {
	founding, err := Founding(tx.Self.Address(), next, identity)
	if err != nil {
		return wire.Renewal{}, err
	}
	renewal := wire.Renewal{Founding: *founding}
	own, inbox, stateLog := FirstTargets(old)
	for _, access := range []*target.Access{own, inbox, stateLog} {
		terms := MailboxTerms(tx.Self.Domain())
		terms.Serial, terms.Phase = terms.Serial+1, target.Closed
		charter, failed := access.Enact(terms)
		renewal.Closing, err = append(renewal.Closing, charter), errors.Join(err, failed)
	}
	return renewal, err
}

// Records returns the live entries of the state log. They have all that this
// device has written and, if whole, all that the agent had at its cursor.
func (tx *Tx) Records() (all []target.EntryID, whole bool) {
	tx.LogState()
	for key := range records.ScanKeys(tx.DB, kv.Range{}) {
		all = append(all, target.EntryID(key))
	}
	return all, !unopened.Any(tx.DB, tx.Self.StateLog.ID[:]) && !tx.Progress().Repair
}

// LeaveFormerLogs moves the records that this device has yet to post to the
// present state log, and forgets the logs before it.
func (tx *Tx) LeaveFormerLogs() {
	for _, key := range chores.Keys(tx.DB, kv.Range{}) {
		c, _ := chores.Get(tx.DB, key)
		if c.Item == nil || tx.Self.formerLog(c.Item.Entry.Target) == nil {
			continue
		}
		if chores.Delete(tx.DB, key); c.Item.TISM == nil {
			continue
		}
		item, err := tx.Self.Reseal(*c.Item, tx.Self.formerLog(c.Item.Entry.Target), tx.Self.StateLog)
		if tx.Fail(err); err == nil {
			tx.enterRecord(item)
			chores.Put(tx.DB, key, chore{Item: &item})
		}
	}
	for _, log := range tx.Self.Former.StateLogs {
		for _, key := range entries.Keys(tx.DB, kv.Range{Prefix: log.ID[:]}) {
			e, _ := entries.Get(tx.DB, key)
			tx.Withdraw(e.Entry.Header)
		}
		for _, key := range unopened.Keys(tx.DB, kv.Range{Prefix: log.ID[:]}) {
			unopened.Delete(tx.DB, key)
		}
	}
	for _, key := range covered.Keys(tx.DB, kv.Range{}) {
		covered.Delete(tx.DB, key)
	}
	compactions.Delete(tx.DB, only)
}
