package erasure

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
)

// Belongings answers [wire.Appraise], also for an account that is being removed.
func Belongings(s *store.Store, name keys.Name) (wire.Belongings, error) {
	return store.Read(s, func(tx *tables.Tx) (wire.Belongings, error) {
		a := tx.Account(name)
		if a.Name == "" {
			return wire.Belongings{}, tables.NoUser(name)
		}
		b := wire.Belongings{
			Account: tx.Describe(a), Created: a.Created,
			Hooks: len(tx.Hooks().Of(name)), Offers: len(tx.Notes().Offers(name)), Queued: queuedBy(tx, name),
		}
		tx.OwnedAfter(name, target.ID{}, func(t *tables.Target, _ wire.Rehoming) bool {
			appraise(tx, &b, t)
			return true
		})
		for _, shared := range tx.AddressBook().Memberships(name) {
			if b.Shares = append(b.Shares, shared.Alias); len(shared.Members) == 1 {
				b.Sole = append(b.Sole, shared.Alias)
			}
		}
		for _, held := range tx.AddressBook().Aliases(name, "", 0) {
			if !held.Alias.Removed() {
				b.Aliases = append(b.Aliases, held.Alias.Address)
			}
		}
		for _, list := range tx.ListBook().Page(name, "") {
			b.Lists, b.Copies = append(b.Lists, list.Address), b.Copies+queuedBy(tx, keys.Name(list.Address))
		}
		for range tx.Records().Orders(recordbook.Account(name), record.Slot{}) {
			b.Records++
		}
		return b, settled(tx, a)
	})
}

func appraise(tx *tables.Tx, b *wire.Belongings, t *tables.Target) {
	if t.Role == tables.StateRole || t.Charter.Alive(tx.Now) != nil {
		return
	}
	if outlivesOwner(tx, t) {
		b.Spared++
		return
	}
	id, policy := t.Charter.ID(), t.Charter.Policy
	within := kv.Range{Prefix: id[:]}
	messages := tables.Spots.Count(tx.Tx, within)
	b.Targets, b.Messages = b.Targets+1, b.Messages+messages
	if policy.Listing != target.ReadersList && policy.Audience == target.Invitees {
		return
	}
	common := wire.CommonTarget{ID: id, Name: tx.Board().Name(id), Messages: messages, Readers: tables.Followers.Count(tx.Tx, within) - 1, Agents: tables.Correspondents.Count(tx.Tx, within)}
	if common.Readers+common.Agents == 0 && common.Name == "" {
		return
	}
	if b.Shared++; b.Shared <= tables.PageRows {
		b.Common = append(b.Common, common)
	}
}

// Bequeath is [wire.Bequeath]. The targets' open names and mailing list go along, and their
// webhooks end.
type Bequeath wire.Bequest

// Apply implements [store.Command].
func (c Bequeath) Apply(tx *tables.Tx) (charters []target.Charter, _ error) {
	if err := c.check(tx); err != nil {
		return nil, err
	}
	var moved []*tables.Target
	for _, id := range c.Targets {
		t, err := tx.Target(id)
		if err != nil || t.Owner != c.From && t.Owner != c.To || t.Role != tables.PlainRole {
			return nil, wire.NotFound.Errorf("%s owns no such target", c.From)
		}
		if charters = append(charters, t.Charter); t.Owner == c.From {
			moved = append(moved, t)
		}
	}
	before := tx.AccountUsed(c.To)
	// All change hands before any is published, since a list ends with the first that does not fit it.
	for _, t := range moved {
		c.pass(tx, t)
	}
	for _, t := range moved {
		tx.Publish(t)
	}
	if a := tx.Account(c.To); len(moved) > 0 && tx.AccountUsed(c.To) > max(a.Quota, before) {
		return nil, wire.Full.Errorf("%s has no room for it; raise the quota with `umsd user quota`", c.To)
	}
	return charters, nil
}

func (c Bequeath) check(tx *tables.Tx) error {
	if _, err := tx.Vault(c.From); err != nil {
		return err
	}
	switch heir, err := tx.User(c.To); {
	case err != nil:
		return err
	case !heir.Joined() || heir.Moved != "" || c.To == c.From:
		return wire.Invalid.Errorf("%s is not another account that is in use here", c.To)
	}
	return nil
}

func (c Bequeath) pass(tx *tables.Tx, t *tables.Target) {
	id := t.Charter.ID()
	for _, hook := range tx.Hooks().Of(c.From) {
		if hook.Target == id {
			tx.Hooks().Remove(c.From, hook.ID)
		}
	}
	tx.Charge(t.CharterPayer(), -tables.TargetWeight)
	if t.Owner = c.To; t.Lineage.Owner != "" && t.AtHome() {
		t.Lineage.Owner, t.Lineage.Claim = "", target.Claim{} // The heir's next policy brings their own.
	}
	tx.Charge(t.CharterPayer(), tables.TargetWeight)
	tx.Recharge(t)
	tx.PutTarget(t)
	if f, ok := tables.Follows.Get(tx.Tx, tables.FollowKey(c.To, id)); ok {
		tx.Unfollow(c.To, f)
	}
	tx.AddFollow(c.To, tables.Follow{Target: id, Seq: tx.TellAccount(c.To, tables.Event{Followed: id}, 0)})
	f, _ := tables.Follows.Get(tx.Tx, tables.FollowKey(c.From, id))
	tx.Unfollow(c.From, f)
	tx.Board().Pass(id, c.To)
	tx.ListBook().Pass(id, c.To, func(from keys.Name, item target.Item) {
		tx.KeepHeld(c.To, item)
		tx.ReleaseHeld(from, item)
	}, func(from keys.Name, weight int64) {
		tx.Charge(tables.Payer(from), -weight)
		tx.Charge(tables.Payer(c.To), weight)
	})
}
