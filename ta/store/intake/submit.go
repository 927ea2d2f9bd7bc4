package intake

import (
	"cmp"

	"example.org/ums/keys"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Post is a device's post, with the result of checking its signature.
type Post struct {
	wire.Post
	// Refusal is set if the post is for a target here, or for the gateway, and may
	// not enter.
	Refusal error
	// Verified is set if its target is here, in whatever role, and it is signed for it.
	Verified bool
}

func (p Post) tracked() bool { return len(p.Memo) > 0 }

// Submit takes a device's posts, all or none. A post for a target here is
// admitted in the same commit if it can be; the others join the queue.
type Submit struct {
	Device tables.Device
	Posts  []Post
}

// Apply implements [store.Command].
func (c Submit) Apply(tx *tables.Tx) (wire.Submitted, error) {
	if err := c.check(tx); err != nil {
		return wire.Submitted{}, err
	}
	defer tx.Bring(wire.Source{Way: wire.FromDevice})()
	var submitted wire.Submitted
	for _, post := range c.Posts {
		if post.tracked() {
			outcome := c.track(tx, post).Outcome
			outcome.Memo = nil
			submitted.Outcomes = append(submitted.Outcomes, outcome)
		} else if a, err := c.own(tx, post); err != nil {
			return wire.Submitted{}, err
		} else if a != nil {
			tx.Insert(a)
		}
	}
	for _, post := range c.Posts {
		if post.Item.TISM != nil && post.Item.TISM.Large() {
			tx.EndLease(post.Item.Entry.Pointer.TISM, tables.Payer(c.Device.Account))
		}
	}
	submitted.Witness = tx.Head()
	return submitted, nil
}

// check finds what would refuse the whole request, before anything is changed.
func (c Submit) check(tx *tables.Tx) error {
	// A post that crosses a [users.Renew] or a [moves.Depart] must wait on its device, and not fail as closed.
	if device, _ := tables.Devices.Get(tx.Tx, c.Device.Key[:]); device.Outdated || device.Moved != "" {
		return device.Standing()
	}
	account := tables.Payer(c.Device.Account)
	var cost int64
	fresh, homes := map[tism.ID]*tism.TISM{}, map[keys.Domain]bool{}
	var bodies []target.Item
	for _, post := range c.Posts {
		id := post.Item.Entry.ID()
		if post.tracked() {
			if p, ok := tables.Postings.Get(tx.Tx, id[:]); ok && p.Account != c.Device.Account {
				return wire.Exists.Errorf("another account has posted this entry")
			} else if ok {
				continue
			}
			if cost += tables.PostingWeight + int64(len(post.Memo)); post.Refusal != nil {
				continue // It fails at once, and needs no body for that.
			}
			homes[post.Home] = true
		} else if a, err := c.own(tx, post); err != nil && wire.AsError(err).Kind != wire.NeedBody {
			return err
		} else if a == nil || a.Urgency() == tables.Essential {
			continue
		}
		cost += post.Item.Entry.Weight()
		if t := post.Item.TISM; t != nil && fresh[post.Item.Entry.Pointer.TISM] == nil {
			fresh[post.Item.Entry.Pointer.TISM] = t
			cost += tx.HoldCost(post.Item.Entry.Pointer.TISM, t, account, tables.WithBody)
			bodies = append(bodies, post.Item)
		}
	}
	if err := cmp.Or(tx.Afford(account, cost, tables.Ordinary, tables.Yours), tx.MayQueue(c.Device.Account, homes)); err != nil {
		return err
	}
	for _, item := range bodies {
		if err := tx.NeedBody(item.Entry.Pointer.TISM, item.TISM); err != nil {
			return err
		}
	}
	return nil
}

// own checks a post that must be for one of the device's own targets.
func (c Submit) own(tx *tables.Tx, post Post) (*tables.Arrival, error) {
	if post.Refusal != nil {
		return nil, post.Refusal
	}
	t, err := tx.Charted(post.Item.Entry.Target)
	if err != nil {
		return nil, err
	}
	if post.Home != tx.Domain && !t.Shared || t.Owner != c.Device.Account {
		return nil, wire.Denied.Errorf("a post to someone else's target needs a memo")
	}
	if c.Device.SendOnly && (t.Role != tables.PlainRole || post.Item.TISM == nil) {
		return nil, wire.Denied.Errorf("this device may only send")
	}
	a, err := tx.Admissible(t, post.Item, tables.Yours)
	if err != nil || a == nil || a.Item.TISM == nil || !a.Item.TISM.Large() {
		return a, err
	}
	// No posting takes custody, so the entry holds the body under any strategy.
	a.Extent = tables.WithBody
	return a, tx.Fits(a, a.Urgency(), tables.Yours)
}

// track makes the posting that follows a post until it is settled.
func (c Submit) track(tx *tables.Tx, post Post) tables.Posting {
	id := post.Item.Entry.ID()
	if p, ok := tables.Postings.Get(tx.Tx, id[:]); ok {
		return p
	}
	p := tables.Posting{
		Outcome: wire.Outcome{Entry: id, Memo: post.Memo},
		Account: c.Device.Account, Device: c.Device.Key, Home: post.Home,
		Entry: &post.Item.Entry, Since: tx.Now, Internet: post.Internet, Verified: post.Verified,
	}
	p.Label()
	tx.Charge(p.Payer(), p.Weight())
	tx.CountBacklog(&p, 1)
	if post.Item.TISM != nil {
		p.Holds = post.Item.Entry.Pointer.TISM
		tx.Hold(p.Holds, post.Item.TISM, p.Payer(), tables.WithBody)
	}
	switch {
	case post.Refusal != nil:
		tx.Conclude(&p, tables.Attempt{Verdict: tables.Verdict{Refusal: post.Refusal}})
	case post.Internet:
		tx.Requeue(&p, p.Home, tx.Now, nil)
	default:
		tx.Route(&p, post.Post, tx.CopyFor(&p))
	}
	return p
}
