package listbook

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// maxHeld bounds a list's held mail. Doubtful mail is taken only up to half of
// that, so it cannot crowd out subscribers'.
const maxHeld = 200

// Hold does [wire.Hold]. Unless the mail is here already, it calls pay, which
// charges the owner for it and holds its TISM until [Store.Release].
func (b Book) Hold(h wire.Held, pay func(keys.Name) error) error {
	l, err := b.running(h.List, "")
	if err != nil || held.Has(b.Tx, keyOf(h.List, h.Mark[:])) || b.marked(l, h.Mark) {
		return err
	}
	switch {
	case !slices.Contains(l.Links, h.Item.Entry.Target):
		return wire.Invalid.Errorf("the mail is not for a target of %s", l.Address)
	case l.Held >= maxHeld, l.Held >= maxHeld/2 && h.Why != wire.Moderated:
		return wire.Full.Errorf("too much mail waits for the owner of %s; try again later", l.Address)
	}
	charter, _ := b.Store.Target(h.Item.Entry.Target)
	if err := target.Admit(charter, h.Item, b.Now); err != nil {
		return wire.Refusal(err)
	}
	if err := pay(l.Owner); err != nil {
		return err
	}
	if l.Held++; l.Held == 1 {
		b.assign(l, wire.Task{Errand: wire.TellHeld})
	}
	h.Approved = false
	held.Put(b.Tx, keyOf(h.List, h.Mark[:]), h)
	b.put(l)
	b.remind(l, wire.DecideWithin)
	return nil
}

// marked reports whether mail has been posted to any of a list's targets.
func (b Book) marked(l wire.List, mark keys.Hash) bool {
	return slices.ContainsFunc(l.Links, func(id target.ID) bool { return b.Store.Marked(id, mark) })
}

func (b Book) dropHeld(l *wire.List, h wire.Held) {
	held.Delete(b.Tx, keyOf(l.Address, h.Mark[:]))
	l.Held--
	b.Store.Release(l.Owner, h.Item)
}

// Held does [wire.HeldMail].
func (b Book) Held(account keys.Name, page wire.ListPage[keys.Hash]) (found []wire.Held, _ error) {
	l, err := b.Find(page.List, account)
	var budget wire.Budget
	for _, h := range held.Scan(b.Tx, kv.Range{Prefix: keyOf(l.Address), After: keyOf(l.Address, page.After[:])}) {
		if h.Approved {
			continue
		}
		if !budget.Take(h.Item.Weight()) {
			break
		}
		found = append(found, h)
	}
	return found, err
}

// Moderate does [wire.Moderate].
func (b Book) Moderate(account keys.Name, m wire.Moderation) error {
	l, err := b.running(m.List, account)
	h, waits := held.Get(b.Tx, keyOf(m.List, m.Mark[:]))
	switch {
	case err != nil:
		return err
	case !waits || h.Approved:
		return wire.NotFound.Errorf("that message waits no longer")
	case m.Approve:
		h.Approved = true
		held.Put(b.Tx, keyOf(m.List, m.Mark[:]), h)
		b.assign(l, wire.Task{Errand: wire.PostApproved, Mark: m.Mark})
	default:
		b.dropHeld(&l, h)
		b.put(l)
	}
	return nil
}

// settleApproved drops approved mail that has been posted. Any that the target
// would not take waits for the owner again.
func (b Book) settleApproved(l *wire.List, mark keys.Hash) {
	h, waits := held.Get(b.Tx, keyOf(l.Address, mark[:]))
	switch {
	case !waits:
	case b.marked(*l, mark):
		b.dropHeld(l, h)
	default:
		h.Approved = false
		held.Put(b.Tx, keyOf(l.Address, mark[:]), h)
	}
}
