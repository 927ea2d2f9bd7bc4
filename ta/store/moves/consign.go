package moves

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
)

// Heir is an agent that asks about an account which it takes to be moving to it.
type Heir struct {
	wire.Consignee
	Key keys.Public
}

func (h Heir) plan(tx *tables.Tx) (tables.Departure, error) {
	d, err := plan(tx, h.Name, h.To)
	if d.Notice.To.Agent != h.Key {
		return plan(tx, h.Name, "") // The same words as for no plan.
	}
	return d, err
}

// IsHeir reports whether a target's owner is moving to the agent with a key.
func IsHeir(s *store.Store, key keys.Public, id target.ID) (bool, error) {
	return store.Read(s, func(tx *tables.Tx) (bool, error) {
		t, _ := tables.Targets.Get(tx.Tx, id[:])
		d, _ := tables.Departures.Get(tx.Tx, kv.Word(t.Owner))
		_, err := Heir{wire.Consignee{Name: t.Owner, To: d.Notice.To.Address}, key}.plan(tx)
		return err == nil, nil
	})
}

// Consignment is [wire.Consign].
func Consignment(s *store.Store, h Heir) (wire.Estate, error) {
	return store.Read(s, func(tx *tables.Tx) (wire.Estate, error) {
		d, err := h.plan(tx)
		if a := tx.Account(h.Name); err == nil && a.Moved != "" {
			return wire.Estate{Moves: append(d.Earlier, d.Notice), Card: &d.Card, Devices: tx.Describe(a).Devices, Offers: d.Offers}, nil
		}
		return wire.Estate{}, err
	})
}

// Consigned is [wire.ConsignTargets].
func Consigned(s *store.Store, h Heir, after target.ID) ([]wire.Consigned, error) {
	return store.Read(s, func(tx *tables.Tx) (page []wire.Consigned, _ error) {
		if _, err := h.plan(tx); err != nil {
			return nil, err
		}
		tx.OwnedAfter(h.Name, after, func(t *tables.Target, r wire.Rehoming) bool {
			if r.Policy != nil {
				t.Lineage.Owner, t.Lineage.Claim = h.To, r.Claim
			}
			if t.Lineage.Owner == h.To {
				page = append(page, wire.Consigned{Charter: t.Charter, Inbox: t.Role == tables.InboxRole, StateLog: t.Role == tables.StateRole, Lineage: t.Lineage})
			}
			return len(page) < wire.MaxRehomings
		})
		return page, nil
	})
}

// Holdings is [wire.ConsignHoldings]. The bodies of the account's own posts count as
// kept even where the strategy leaves them with their poster's agent.
func Holdings(s *store.Store, h Heir, after wire.HoldingsPlace) (wire.Holdings, error) {
	const step = 4096
	return store.Read(s, func(tx *tables.Tx) (page wire.Holdings, _ error) {
		if _, err := h.plan(tx); err != nil {
			return page, err
		} else if t, _ := tables.Targets.Get(tx.Tx, after.Target[:]); t.Owner != h.Name {
			return page, wire.Denied.Errorf("this target belongs to another account")
		}
		for key, event := range tables.Events.Scan(tx.Tx, kv.Range{Prefix: after.Target[:], After: tables.Topic(after.Target).Key(after.Seq), Limit: step}) {
			e, _ := tables.Entries.Get(tx.Tx, event.Entry[:])
			holding := wire.Holding{Entry: event.Entry, Mark: e.Mark, Body: e.Extent == tables.WithBody}
			if tables.Custodies.Has(tx.Tx, tables.EntryKey(after.Target, event.Entry)) {
				p, _ := tables.Postings.Get(tx.Tx, event.Entry[:])
				holding.Body = holding.Body || p.Account == h.Name
			}
			if page.Next = tables.SeqOf(key); holding != (wire.Holding{Entry: event.Entry}) {
				page.Entries = append(page.Entries, holding)
			}
		}
		return page, nil
	})
}

// KeptRecords is [wire.ConsignRecords].
func KeptRecords(s *store.Store, h Heir, after record.Slot) ([]wire.KeptRecord, error) {
	return store.Read(s, func(tx *tables.Tx) ([]wire.KeptRecord, error) {
		if _, err := h.plan(tx); err != nil {
			return nil, err
		}
		return tx.Records().Page(recordbook.Account(h.Name), after), nil
	})
}

// Outcomes is [wire.ConsignOutcomes]. It also answers once the account has come back.
func Outcomes(s *store.Store, h Heir, after uint64) (wire.Outcomes, error) {
	return store.Read(s, func(tx *tables.Tx) (wire.Outcomes, error) {
		page, own := wire.Outcomes{Next: after}, tables.AccountTopic(h.Name)
		i, _ := tables.Itineraries.Get(tx.Tx, kv.Word(h.Name))
		if !slices.ContainsFunc(i.Moves, func(n target.MoveNotice) bool {
			return n.From.Address == h.Name.At(tx.Domain) && n.To == target.Abode{Address: h.To, Agent: h.Key}
		}) {
			_, err := plan(tx, h.Name, "")
			return page, err
		}
		var budget wire.Budget
		for key, event := range tables.Events.Scan(tx.Tx, kv.Range{Prefix: own[:], After: own.Key(after)}) {
			if p, ok := tables.Postings.Get(tx.Tx, event.Outcome[:]); ok && !budget.Take(tables.PostingWeight+int64(len(p.Outcome.Memo))) {
				break
			} else if ok {
				page.Posts = append(page.Posts, wire.PostedBy{Outcome: p.Outcome, Device: p.Device})
			}
			page.Next = tables.SeqOf(key)
		}
		return page, nil
	})
}
