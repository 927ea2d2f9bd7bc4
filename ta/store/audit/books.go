package audit

import (
	"bytes"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/store/listbook"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// cache checks the cache's leases against what is cached.
func (a *audit) cache() {
	var bodies []fair.Lease
	for _, key := range tables.Leases.Keys(a.tx.Tx, tables.Everything) {
		if id, p := tables.SplitHoldKey(key); p == tables.CachePayer {
			lease, _ := a.tx.BodyLease(id)
			bodies = append(bodies, lease)
		}
	}
	a.tx.CacheBook().Audit(a.cached, bodies, a.Fault)
}

func (a *audit) bulletins() { a.tx.Bulletins().Audit(standingPosts{a.tx}, a.Fault) }

type standingPosts struct{ tx *tables.Tx }

func (s standingPosts) HasPost(id target.EntryID) bool {
	e, _ := tables.Entries.Get(s.tx.Tx, id[:])
	return len(e.Entry.Box) > 0
}

func (s standingPosts) HasMessage(id target.ID, message tism.ID) bool {
	return tables.Spots.Any(s.tx.Tx, tables.MessageKey(id, message))
}

func (a *audit) hooks() {
	a.tx.Hooks().Audit(func(name keys.Name) bool { return tables.Accounts.Has(a.tx.Tx, kv.Word(name)) }, a.Fault)
}

func (a *audit) mailingLists() {
	a.tx.ListBook().Audit(listbook.Auditor{
		Fault: a.Fault,
		List: func(l wire.List, weight int64) {
			if a.usage[tables.Payer(l.Owner)] += weight; !a.tx.AddressBook().Serves(l.Address.Domain()) || len(a.tx.AddressBook().Users(l.Address)) > 0 {
				a.Fault("the mailing list %s is at no domain of this server, or has someone's address", l.Address)
			}
		},
		Held: func(owner keys.Name, item target.Item) {
			a.usage[tables.InternetPayer(owner)] += item.Weight()
			a.holder(item.Entry.Pointer.TISM, tables.InternetPayer(owner), tables.WithBody, true)
		},
	})
}

func (a *audit) memberships() {
	for key, m := range tables.Memberships.Scan(a.tx.Tx, tables.Everything) {
		if m.Card == nil || m.Card.Verify() != nil || !bytes.Equal(key, kv.Word(m.Card.Link.Domain)) {
			a.Fault("member %q: its card is unsound", key)
		}
	}
}

func (a *audit) notes() {
	for p, used := range a.tx.Notes().Audit(func(name keys.Name) bool { return tables.Accounts.Has(a.tx.Tx, kv.Word(name)) }, a.Fault) {
		a.usage[tables.NotePayer(p)] += used
	}
}

func (a *audit) openings() { a.tx.Board().Audit(a.Fault) }

func (a *audit) records() {
	for account, used := range a.tx.Records().Audit(a.Fault) {
		a.usage[tables.Payer(account)] += used
	}
}
