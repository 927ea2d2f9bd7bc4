package store

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

func (a *audit) accounts() {
	for _, acc := range accounts.Values(a.tx.Tx, everything) {
		if card, ok := cards.Get(a.tx.Tx, kv.Word(acc.Name)); ok {
			if err := card.Verify(acc.Name.At(a.tx.domain)); err != nil {
				a.fault("card of %s: %v", acc.Name, err)
			}
		}
		for _, f := range follows.Scan(a.tx.Tx, kv.Range{Prefix: kv.Word(acc.Name)}) {
			a.usage[payer(acc.Name)] += f.weight()
			if !targets.Has(a.tx.Tx, f.Target[:]) || !followers.Has(a.tx.Tx, kv.Join(f.Target[:], kv.Word(acc.Name))) {
				a.fault("%s follows target %s, which does not know it", acc.Name, f.Target)
			}
			if f.Seq != 0 {
				a.event(accountTopic(acc.Name), f.Seq, event{Followed: f.Target})
			}
		}
	}
	for _, t := range tickets.Scan(a.tx.Tx, everything) {
		a.usage[payer(t.Account)] += t.weight()
	}
}

func (a *audit) addresses() {
	joined := map[keys.Name]tism.Time{}
	for key, acc := range accounts.Scan(a.tx.Tx, everything) {
		if card, _ := cards.Get(a.tx.Tx, key); card.Inbox.Invite.Target != acc.Inbox {
			a.fault("the inbox of %s is not the one on their card", acc.Name)
		}
		if acc.joined() && acc.Moved == "" {
			joined[acc.Name] = acc.Created
		}
	}
	a.tx.book().Audit(joined, a.fault)
	for key, vault := range vaults.Scan(a.tx.Tx, everything) {
		if !cards.Has(a.tx.Tx, key) || len(vault.Escrow) == 0 {
			a.fault("the vault of %s has no account, or nothing for the recovery key", string(key[:len(key)-1]))
		}
	}
}
