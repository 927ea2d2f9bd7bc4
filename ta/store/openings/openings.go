// Package openings is the part of a store that keeps the invites of open
// targets, by name. A target has one name at most, and a name one target.
package openings

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The tables, each with its key.
const (
	openings kv.Table[opening]   = "openings"   // target
	names    kv.Table[target.ID] = "open-names" // name
)

type opening struct {
	wire.Opening `cbor:"1,keyasint"`
	Account      keys.Name `cbor:"2,keyasint"`
}

// Board is the openings within one transaction.
type Board struct {
	Tx  *kv.Tx
	Now tism.Time
	// Target returns a target's charter, and the account here that owns it, if any.
	Target func(target.ID) (*target.Charter, keys.Name)
}

// standing returns an opening's charter, if its invite is still to be given out.
func (b Board) standing(o opening) (*target.Charter, bool) {
	c, owner := b.Target(o.Target)
	return c, owner != "" && owner == o.Account && c.Policy.Audience != target.Invitees && c.Policy.Phase == target.Open && c.Alive(b.Now) == nil
}

func (b Board) named(name string) (opening, *target.Charter, bool) {
	id, taken := names.Get(b.Tx, kv.Word(name))
	if !taken {
		return opening{}, nil, false
	}
	o, _ := openings.Get(b.Tx, id[:])
	c, stands := b.standing(o)
	return o, c, stands
}

// Publish gives a name to an account's target. It takes the name from another
// target only if that is the same account's, or is open no longer.
func (b Board) Publish(account keys.Name, offered wire.Opening) error {
	o := opening{offered, account}
	if _, stands := b.standing(o); !stands {
		return wire.Invalid.Errorf("this is no target of yours whose policy opens it to colleagues or to anyone")
	}
	old, _, taken := b.named(o.Name)
	if taken && old.Account != account {
		return wire.Exists.Errorf("a colleague has an open target called %q", o.Name)
	}
	b.remove(old.Target)
	b.remove(o.Target)
	openings.Put(b.Tx, o.Target[:], o)
	names.Put(b.Tx, kv.Word(o.Name), o.Target)
	return nil
}

// Find returns the invite under a name, if its audience is at least as wide as
// one. It leads to the homes of the latest policy.
func (b Board) Find(name string, audience target.Audience) (target.Invite, bool) {
	o, c, stands := b.named(name)
	if !stands || c.Policy.Audience < audience {
		return target.Invite{}, false
	}
	return target.Invite{
		Version: keys.Current, Target: o.Target, Post: o.Post, Read: o.Read,
		Home: c.Policy.Home, Mirrors: target.JoinDomains(c.Policy.Mirrors),
	}, true
}

// Names returns up to [wire.MaxItems] of those that lead to an invite, after one or "".
func (b Board) Names(after string) (page []string) {
	var r kv.Range
	if after != "" {
		r.After = kv.Word(after)
	}
	for _, id := range names.Scan(b.Tx, r) {
		o, _ := openings.Get(b.Tx, id[:])
		if _, stands := b.standing(o); stands {
			if page = append(page, o.Name); len(page) == wire.MaxItems {
				break
			}
		}
	}
	return page
}

// Review deletes a target's name and secrets, if they are not to be given out
// any more.
func (b Board) Review(id target.ID) {
	if o, ok := openings.Get(b.Tx, id[:]); ok {
		if _, stands := b.standing(o); !stands {
			b.remove(id)
		}
	}
}

func (b Board) remove(id target.ID) {
	if o, ok := openings.Get(b.Tx, id[:]); ok {
		openings.Delete(b.Tx, id[:])
		names.Delete(b.Tx, kv.Word(o.Name))
	}
}

// Audit reports each way in which the tables disagree, with each other or with
// the targets.
func (b Board) Audit(fault func(format string, args ...any)) {
	count := 0
	for key, o := range openings.Scan(b.Tx, kv.Range{}) {
		count++
		if id, _ := names.Get(b.Tx, kv.Word(o.Name)); id != o.Target || id != target.ID(key) {
			fault("the name of the open target %s does not lead to it", o.Target)
		}
		if c, _ := b.Target(o.Target); c == nil || c.Policy.Phase != target.Open {
			fault("the invite to %s has outlived its target", o.Target)
		}
	}
	if named := names.Count(b.Tx, kv.Range{}); named != count {
		fault("%d open targets have %d names", count, named)
	}
}
