package store

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
)

// Heir is an agent that asks about an account which it takes to be moving to it.
type Heir struct {
	wire.Consignee
	Key keys.Public
}

func (h Heir) plan(tx *tx) (departure, error) {
	d, err := tx.plan(h.Name, h.To)
	if d.Notice.To.Agent != h.Key {
		return tx.plan(h.Name, "") // The same words as for no plan.
	}
	return d, err
}

// IsHeir reports whether a target's owner is moving to the agent with a key.
func (s *Store) IsHeir(key keys.Public, id target.ID) (bool, error) {
	return read(s, func(tx *tx) (bool, error) {
		t, _ := targets.Get(tx.Tx, id[:])
		d, _ := departures.Get(tx.Tx, kv.Word(t.Owner))
		_, err := Heir{wire.Consignee{Name: t.Owner, To: d.Notice.To.Address}, key}.plan(tx)
		return err == nil, nil
	})
}

// Consignment is [wire.Consign].
func (s *Store) Consignment(h Heir) (wire.Estate, error) {
	return read(s, func(tx *tx) (wire.Estate, error) {
		d, err := h.plan(tx)
		if a := tx.account(h.Name); err == nil && a.Moved != "" {
			return wire.Estate{Moves: append(d.Earlier, d.Notice), Card: &d.Card, Devices: tx.describe(a).Devices, Offers: d.Offers}, nil
		}
		return wire.Estate{}, err
	})
}

// Consigned is [wire.ConsignTargets].
func (s *Store) Consigned(h Heir, after target.ID) ([]wire.Consigned, error) {
	return read(s, func(tx *tx) (page []wire.Consigned, _ error) {
		if _, err := h.plan(tx); err != nil {
			return nil, err
		}
		tx.ownedAfter(h.Name, after, func(t *Target, r wire.Rehoming) bool {
			if r.Policy != nil {
				t.Lineage.Owner, t.Lineage.Claim = h.To, r.Claim
			}
			if t.Lineage.Owner == h.To {
				page = append(page, wire.Consigned{Charter: t.Charter, Inbox: t.Role == inboxRole, StateLog: t.Role == stateRole, Lineage: t.Lineage})
			}
			return len(page) < wire.MaxRehomings
		})
		return page, nil
	})
}

// Holdings is [wire.ConsignHoldings]. The bodies of the account's own posts count as
// kept even where the strategy leaves them with their poster's agent.
func (s *Store) Holdings(h Heir, after wire.HoldingsPlace) (wire.Holdings, error) {
	const step = 4096
	return read(s, func(tx *tx) (page wire.Holdings, _ error) {
		if _, err := h.plan(tx); err != nil {
			return page, err
		} else if t, _ := targets.Get(tx.Tx, after.Target[:]); t.Owner != h.Name {
			return page, wire.Denied.Errorf("this target belongs to another account")
		}
		for key, event := range events.Scan(tx.Tx, kv.Range{Prefix: after.Target[:], After: topic(after.Target).key(after.Seq), Limit: step}) {
			e, _ := entries.Get(tx.Tx, event.Entry[:])
			holding := wire.Holding{Entry: event.Entry, Mark: e.Mark, Body: e.Extent == withBody}
			if custodies.Has(tx.Tx, removedKey(after.Target, event.Entry)) {
				p, _ := postings.Get(tx.Tx, event.Entry[:])
				holding.Body = holding.Body || p.Account == h.Name
			}
			if page.Next = seqOf(key); holding != (wire.Holding{Entry: event.Entry}) {
				page.Entries = append(page.Entries, holding)
			}
		}
		return page, nil
	})
}

// KeptRecords is [wire.ConsignRecords].
func (s *Store) KeptRecords(h Heir, after record.Slot) ([]wire.KeptRecord, error) {
	return read(s, func(tx *tx) ([]wire.KeptRecord, error) {
		if _, err := h.plan(tx); err != nil {
			return nil, err
		}
		return tx.records().Page(recordbook.Account(h.Name), after), nil
	})
}

// Outcomes is [wire.ConsignOutcomes]. It also answers once the account has come back.
func (s *Store) Outcomes(h Heir, after uint64) (wire.Outcomes, error) {
	return read(s, func(tx *tx) (wire.Outcomes, error) {
		page, own := wire.Outcomes{Next: after}, accountTopic(h.Name)
		i, _ := itineraries.Get(tx.Tx, kv.Word(h.Name))
		if !slices.ContainsFunc(i.Moves, func(n target.MoveNotice) bool {
			return n.From.Address == h.Name.At(tx.domain) && n.To == target.Abode{Address: h.To, Agent: h.Key}
		}) {
			_, err := tx.plan(h.Name, "")
			return page, err
		}
		var budget wire.Budget
		for key, event := range events.Scan(tx.Tx, kv.Range{Prefix: own[:], After: own.key(after)}) {
			if p, ok := postings.Get(tx.Tx, event.Outcome[:]); ok && !budget.Take(postingWeight+int64(len(p.Outcome.Memo))) {
				break
			} else if ok {
				page.Posts = append(page.Posts, wire.PostedBy{Outcome: p.Outcome, Device: p.Device})
			}
			page.Next = seqOf(key)
		}
		return page, nil
	})
}
