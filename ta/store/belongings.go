package store

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
)

// Belongings answers [wire.Appraise], also for an account that is being removed.
func (s *Store) Belongings(name keys.Name) (wire.Belongings, error) {
	return read(s, func(tx *tx) (wire.Belongings, error) {
		a := tx.account(name)
		if a.Name == "" {
			return wire.Belongings{}, noUser(name)
		}
		b := wire.Belongings{
			Account: tx.describe(a), Created: a.Created,
			Hooks: len(tx.hooks().Of(name)), Offers: len(tx.notes().Offers(name)), Queued: tx.queuedBy(name),
		}
		tx.ownedAfter(name, target.ID{}, func(t *Target, _ wire.Rehoming) bool {
			tx.appraise(&b, t)
			return true
		})
		for _, shared := range tx.book().Memberships(name) {
			if b.Shares = append(b.Shares, shared.Alias); len(shared.Members) == 1 {
				b.Sole = append(b.Sole, shared.Alias)
			}
		}
		for _, held := range tx.book().Aliases(name, "", 0) {
			if !held.Alias.Removed() {
				b.Aliases = append(b.Aliases, held.Alias.Address)
			}
		}
		for _, list := range tx.listbook().Page(name, "") {
			b.Lists, b.Copies = append(b.Lists, list.Address), b.Copies+tx.queuedBy(keys.Name(list.Address))
		}
		for range tx.records().Orders(recordbook.Account(name), record.Slot{}) {
			b.Records++
		}
		return b, tx.settled(a)
	})
}

func (tx *tx) appraise(b *wire.Belongings, t *Target) {
	if t.Role == stateRole || t.Charter.Alive(tx.now) != nil {
		return
	}
	if tx.outlivesOwner(t) {
		b.Spared++
		return
	}
	id, policy := t.Charter.ID(), t.Charter.Policy
	within := kv.Range{Prefix: id[:]}
	messages := spots.Count(tx.Tx, within)
	b.Targets, b.Messages = b.Targets+1, b.Messages+messages
	if policy.Listing != target.ReadersList && policy.Audience == target.Invitees {
		return
	}
	common := wire.CommonTarget{ID: id, Name: tx.board().Name(id), Messages: messages, Readers: followers.Count(tx.Tx, within) - 1, Agents: correspondents.Count(tx.Tx, within)}
	if common.Readers+common.Agents == 0 && common.Name == "" {
		return
	}
	if b.Shared++; b.Shared <= page {
		b.Common = append(b.Common, common)
	}
}

// Bequeath is [wire.Bequeath]. The targets' open names and mailing list go along, and their
// webhooks end.
type Bequeath wire.Bequest

func (c Bequeath) apply(tx *tx) (charters []target.Charter, _ error) {
	if err := c.check(tx); err != nil {
		return nil, err
	}
	var moved []*Target
	for _, id := range c.Targets {
		t, err := tx.target(id)
		if err != nil || t.Owner != c.From && t.Owner != c.To || t.Role != plainRole {
			return nil, wire.NotFound.Errorf("%s owns no such target", c.From)
		}
		if charters = append(charters, t.Charter); t.Owner == c.From {
			moved = append(moved, t)
		}
	}
	before := tx.accountUsed(c.To)
	// All change hands before any is published, since a list ends with the first that does not fit it.
	for _, t := range moved {
		c.pass(tx, t)
	}
	for _, t := range moved {
		tx.publish(t)
	}
	if a := tx.account(c.To); len(moved) > 0 && tx.accountUsed(c.To) > max(a.Quota, before) {
		return nil, wire.Full.Errorf("%s has no room for it; raise the quota with `umsd user quota`", c.To)
	}
	return charters, nil
}

func (c Bequeath) check(tx *tx) error {
	if _, err := tx.vault(c.From); err != nil {
		return err
	}
	switch heir, err := tx.user(c.To); {
	case err != nil:
		return err
	case !heir.joined() || heir.Moved != "" || c.To == c.From:
		return wire.Invalid.Errorf("%s is not another account that is in use here", c.To)
	}
	return nil
}

func (c Bequeath) pass(tx *tx, t *Target) {
	id := t.Charter.ID()
	for _, hook := range tx.hooks().Of(c.From) {
		if hook.Target == id {
			tx.hooks().Remove(c.From, hook.ID)
		}
	}
	tx.charge(t.charterPayer(), -targetWeight)
	if t.Owner = c.To; t.Lineage.Owner != "" && t.AtHome() {
		t.Lineage.Owner, t.Lineage.Claim = "", target.Claim{} // The heir's next policy brings their own.
	}
	tx.charge(t.charterPayer(), targetWeight)
	tx.recharge(t)
	tx.put(t)
	if f, ok := follows.Get(tx.Tx, followKey(c.To, id)); ok {
		tx.unfollow(c.To, f)
	}
	tx.addFollow(c.To, follow{Target: id, Seq: tx.tellAccount(c.To, event{Followed: id}, 0)})
	f, _ := follows.Get(tx.Tx, followKey(c.From, id))
	tx.unfollow(c.From, f)
	tx.board().Pass(id, c.To)
	tx.listbook().Pass(id, c.To, func(from keys.Name, item target.Item) {
		tx.keepHeld(c.To, item)
		tx.releaseHeld(from, item)
	}, func(from keys.Name, weight int64) {
		tx.charge(payer(from), -weight)
		tx.charge(payer(c.To), weight)
	})
}
