// Package openings is the part of a store that keeps the invites of open
// targets, by name. A target has one name at most, and a name one target.
//
// While a target is being rotated its invite is given to nobody, but its name is held
// for the successor, and its posts stay on the web.
package openings

import (
	"time"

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
	// Amended returns when a target's policy last changed.
	Amended func(target.ID) tism.Time
	// Touched is told of each name whose target may have changed, come or gone.
	Touched func(name string)
}

// status is what an opening is still good for.
type status int

const (
	over status = iota
	held
	standing
)

// grace is how long a name is held once the successor exists. Its owner may close
// that without ever publishing it.
const grace = time.Hour

func (b Board) status(o opening) (*target.Charter, status) {
	c, owner := b.Target(o.Target)
	switch {
	case owner == "" || owner != o.Account || c.Policy.Audience == target.Invitees || c.Alive(b.Now) != nil:
		return c, over
	case c.Policy.Phase == target.Open:
		return c, standing
	case o.rotating(c) && (c.Policy.Final == keys.Hash{} || b.Now.Sub(b.Amended(o.Target)) < grace):
		return c, held
	}
	return c, over
}

// rotating reports whether a target was closed to go on under the same owner. Its
// title says so to all who have the invite.
func (o opening) rotating(c *target.Charter) bool {
	title, err := o.title(c)
	return err == nil && c.Policy.Phase == target.Closed && title.Rotating && title.Heir == ""
}

func (o opening) title(c *target.Charter) (target.Title, error) {
	access, err := target.Unlock(c.Descriptor, target.Secrets{Post: o.Post, Read: o.Read})
	if err != nil {
		return target.Title{}, err
	}
	return access.OpenTitle(c.Policy.Title)
}

func (b Board) named(name string) (opening, *target.Charter, status) {
	id, taken := names.Get(b.Tx, kv.Word(name))
	if !taken {
		return opening{}, nil, over
	}
	o, _ := openings.Get(b.Tx, id[:])
	c, is := b.status(o)
	return o, c, is
}

// Publish gives a name to an account's target. It takes the name from another
// target only if that is the same account's, or is open no longer.
func (b Board) Publish(account keys.Name, offered wire.Opening) error {
	o := opening{offered, account}
	if _, is := b.status(o); is != standing {
		return wire.Invalid.Errorf("this is no target of yours whose policy opens it to colleagues or to anyone")
	}
	old, _, was := b.named(o.Name)
	if was != over && old.Account != account {
		return wire.Exists.Errorf("a colleague has an open target called %q", o.Name)
	}
	b.remove(old.Target)
	b.remove(o.Target)
	openings.Put(b.Tx, o.Target[:], o)
	names.Put(b.Tx, kv.Word(o.Name), o.Target)
	b.Touched(o.Name)
	return nil
}

// Pass keeps a target's name, if it has one, for its new owner.
func (b Board) Pass(id target.ID, to keys.Name) {
	if o, ok := openings.Get(b.Tx, id[:]); ok {
		openings.Put(b.Tx, id[:], opening{o.Opening, to})
	}
}

// Name returns that of a target, if it has one.
func (b Board) Name(id target.ID) string {
	o, _ := openings.Get(b.Tx, id[:])
	return o.Name
}

// Taken reports whether Publish would refuse a name to an account.
func (b Board) Taken(name string, account keys.Name) bool {
	o, _, is := b.named(name)
	return is != over && o.Account != account
}

// Find returns the invite under a name, if its audience is at least as wide as
// one. It leads to the homes of the latest policy.
func (b Board) Find(name string, audience target.Audience) (target.Invite, bool) {
	return b.find(name, audience, standing)
}

// Exhibit returns the invite of a public target, even while that is being rotated.
func (b Board) Exhibit(name string) (target.Invite, bool) { return b.find(name, target.Anyone, held) }

func (b Board) find(name string, audience target.Audience, least status) (target.Invite, bool) {
	o, c, is := b.named(name)
	if is < least || c.Policy.Audience < audience {
		return target.Invite{}, false
	}
	return target.Invite{
		Version: keys.Current, Target: o.Target, Post: o.Post, Read: o.Read,
		Home: c.Policy.Home, Mirrors: target.JoinDomains(c.Policy.Mirrors),
	}, true
}

// Public returns the name and the read secret of a target that anyone may read,
// even while it is being rotated, and otherwise neither.
func (b Board) Public(id target.ID) (string, keys.Secret) {
	if o, ok := openings.Get(b.Tx, id[:]); ok && !o.Read.IsZero() {
		if c, is := b.status(o); is != over && c.Policy.Audience == target.Anyone {
			return o.Name, o.Read
		}
	}
	return "", keys.Secret{}
}

// Notice is what the invite of a public target tells anyone who asks for it.
type Notice struct {
	Account keys.Name
	Title   target.Title
}

// Notice returns that of the public target with a name, even while it is being
// rotated, and otherwise nil.
func (b Board) Notice(name string) *Notice {
	o, c, is := b.named(name)
	if is == over || c.Policy.Audience != target.Anyone {
		return nil
	}
	title, err := o.title(c)
	if err != nil {
		return nil
	}
	return &Notice{o.Account, title}
}

// Names returns up to [wire.MaxItems] of those that lead to an invite, after one or "".
func (b Board) Names(after string) (page []string) {
	var r kv.Range
	if after != "" {
		r.After = kv.Word(after)
	}
	for _, id := range names.Scan(b.Tx, r) {
		o, _ := openings.Get(b.Tx, id[:])
		if _, is := b.status(o); is == standing {
			if page = append(page, o.Name); len(page) == wire.MaxItems {
				break
			}
		}
	}
	return page
}

// Review deletes a target's name and secrets, if they are of no more use.
func (b Board) Review(id target.ID) {
	if o, ok := openings.Get(b.Tx, id[:]); ok {
		if _, is := b.status(o); is == over {
			b.remove(id)
		} else {
			b.Touched(o.Name)
		}
	}
}

func (b Board) remove(id target.ID) {
	if o, ok := openings.Get(b.Tx, id[:]); ok {
		openings.Delete(b.Tx, id[:])
		names.Delete(b.Tx, kv.Word(o.Name))
		b.Touched(o.Name)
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
		if c, _ := b.Target(o.Target); c == nil || c.Policy.Phase != target.Open && !o.rotating(c) {
			fault("the invite to %s has outlived its target", o.Target)
		}
	}
	if named := names.Count(b.Tx, kv.Range{}); named != count {
		fault("%d open targets have %d names", count, named)
	}
}
