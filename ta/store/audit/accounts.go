package audit

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/tables"
	"example.org/ums/tism"
)

func (a *audit) accounts() {
	for _, acc := range tables.Accounts.Values(a.tx.Tx, tables.Everything) {
		if card, ok := tables.Cards.Get(a.tx.Tx, kv.Word(acc.Name)); ok {
			if err := card.Verify(acc.Name.At(a.tx.Domain)); err != nil {
				a.Fault("card of %s: %v", acc.Name, err)
			}
		}
		for _, f := range tables.Follows.Scan(a.tx.Tx, kv.Range{Prefix: kv.Word(acc.Name)}) {
			a.usage[tables.Payer(acc.Name)] += f.Weight()
			if !tables.Targets.Has(a.tx.Tx, f.Target[:]) || !tables.Followers.Has(a.tx.Tx, kv.Join(f.Target[:], kv.Word(acc.Name))) {
				a.Fault("%s follows target %s, which does not know it", acc.Name, f.Target)
			}
			if f.Seq != 0 {
				a.event(tables.AccountTopic(acc.Name), f.Seq, tables.Event{Followed: f.Target})
			}
		}
	}
	for _, t := range tables.Tickets.Scan(a.tx.Tx, tables.Everything) {
		a.usage[tables.Payer(t.Account)] += t.Weight()
	}
}

func (a *audit) addresses() {
	joined := map[keys.Name]tism.Time{}
	for key, acc := range tables.Accounts.Scan(a.tx.Tx, tables.Everything) {
		if card, _ := tables.Cards.Get(a.tx.Tx, key); card.Inbox.Invite.Target != acc.Inbox {
			a.Fault("the inbox of %s is not the one on their card", acc.Name)
		}
		if acc.Joined() && acc.Moved == "" {
			joined[acc.Name] = acc.Created
		}
	}
	a.tx.AddressBook().Audit(joined, a.Fault)
	for key, vault := range tables.Vaults.Scan(a.tx.Tx, tables.Everything) {
		if !tables.Cards.Has(a.tx.Tx, key) || len(vault.Escrow) == 0 {
			a.Fault("the vault of %s has no account, or nothing for the recovery key", string(key[:len(key)-1]))
		}
	}
}

func (a *audit) moves() {
	for _, acc := range tables.Accounts.Values(a.tx.Tx, tables.Everything) {
		i, _ := tables.Itineraries.Get(a.tx.Tx, kv.Word(acc.Name))
		card, _ := tables.Cards.Get(a.tx.Tx, kv.Word(acc.Name))
		d, _ := tables.Departures.Get(a.tx.Tx, kv.Word(acc.Name))
		if len(i.Moves) != acc.Moves || i.Moves.Verify(card.Identity.Root) != nil ||
			acc.Moved != "" && (i.Moves.Last().To.Address != acc.Moved || d.Notice.To.Address != acc.Moved) {
			a.Fault("the moves of %s are wrongly recorded", acc.Name)
		}
		for _, device := range a.tx.DevicesOf(acc.Name) {
			if device.Account != acc.Name || device.Moved != acc.Moved || device.Disabled != (acc.Disabled != 0) {
				a.Fault("device %s is not where the account of %s is", device.Key, acc.Name)
			}
		}
	}
}
