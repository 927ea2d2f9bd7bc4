// Package kiosk is the user agent that reads a server's public blogs and digests
// for its web site. It uses the invites that their owners gave the server, checks
// every signature as a member would, and keeps what it has opened in memory only.
//
// [New] makes one, and [Kiosk.Open] finds a [Publication]. The server is asked each
// time which posts stand, so one that is taken back is gone from the next answer.
// The work for an answer follows its size, and not that of the target.
package kiosk

import (
	"context"
	"errors"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/history"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/replica"
)

// Shows reports whether a server shows a target on the web. One to which anyone may
// post is a forum, whatever it is called.
func Shows(kind target.Kind, audience target.Audience, given target.Rights, lifetime target.Lifetime) bool {
	return (kind == target.Blog || kind == target.Digest) && audience == target.Anyone && given == target.Rights{Read: true} && !lifetime.Unstored
}

// Kiosk is safe for concurrent use.
type Kiosk struct {
	operator wire.Caller

	chains   memo[target.ID, chain]
	heads    memo[target.EntryID, *head]
	trust    memo[keys.Certificate, people.Trust]
	glances  memo[tism.ID, Content]
	readings memo[tism.ID, Content]
	// reading has a place for each large body that is being read through.
	reading chan struct{}
}

// New returns a kiosk that asks a server as its operator.
func New(operator wire.Caller) *Kiosk {
	k := &Kiosk{operator: operator, reading: make(chan struct{}, 2)}
	k.chains.room, k.trust.room = 4<<20, 2<<20
	k.heads.room, k.glances.room, k.readings.room = 16<<20, 16<<20, 8<<20
	return k
}

// Publication is a public blog or digest, across its rotations.
type Publication struct {
	// ID stays the same through rotations, and is not that of a later target with
	// the same name.
	ID    target.ID
	Title target.Title
	// Name is the one under which the server has it.
	Name  string
	Owner keys.Address
	// Amended is when its terms last changed.
	Amended time.Time

	kiosk *Kiosk
	chain chain
}

// chain has the links of a target, latest first, and the means to read each.
type chain struct {
	links  []wire.Link
	access map[target.ID]*target.Access
}

var errNotShown = wire.NotFound.Errorf("there is no public blog or digest with this name")

// Open gives [wire.NotFound] for every name that is not one which it [Shows].
func (k *Kiosk) Open(ctx context.Context, name string) (*Publication, error) {
	if name = replica.Fold(name); wire.CheckOpenName(name) != nil {
		return nil, errNotShown
	}
	found, err := wire.Exhibit.Call(ctx, k.operator, wire.ExhibitRequest{Name: name})
	if errors.Is(err, wire.NotFound) {
		return nil, errNotShown
	} else if err != nil {
		return nil, err
	}
	c, known := k.chains.get(found.Invite.Target)
	access := c.access[found.Invite.Target]
	if !known {
		if access, err = target.Unlock(found.Charter.Descriptor, found.Invite.Secrets()); err != nil {
			return nil, errNotShown
		}
	}
	policy := found.Charter.Policy
	title, err := access.OpenTitle(policy.Title)
	if err != nil || replica.Fold(title.Name) != name || !Shows(title.Kind, policy.Audience, found.Invite.Secrets().Rights(), access.Descriptor.Lifetime) {
		return nil, errNotShown
	}
	if !known {
		if c, err = k.trace(ctx, name, access, title); err != nil {
			return nil, err
		}
		const linkWeight = 4 << 10
		k.chains.put(access.ID, c, linkWeight*len(c.links), briefly)
	}
	first := c.links[len(c.links)-1].Target
	return &Publication{ID: first, Title: title, Name: name, Owner: found.Owner, Amended: found.Amended.Std(), kiosk: k, chain: c}, nil
}

// trace goes back from the latest link, for as long as each earlier one's owner key
// names the next, as it does for a newcomer. It stops short of one whose posters were
// not told that it is public.
func (k *Kiosk) trace(ctx context.Context, name string, next *target.Access, title target.Title) (chain, error) {
	c := chain{[]wire.Link{{Target: next.ID}}, map[target.ID]*target.Access{next.ID: next}}
	for title.Past != (target.Past{}) && len(c.links) < history.MaxLinks && c.access[title.Follows.From] == nil {
		found, err := wire.Exhibit.Call(ctx, k.operator, wire.ExhibitRequest{Name: name, Earlier: title.Follows.From})
		if err != nil && !errors.Is(err, wire.NotFound) {
			return c, err
		}
		earlier, unfit := title.Predecessor(found.Charter.Descriptor, next.ID)
		if unfit != nil || found.Charter.Policy.Listing != target.ReadersList || found.Charter.Policy.Audience != target.Anyone {
			break
		}
		c.links, c.access[earlier.ID] = append(c.links, wire.Link{Target: earlier.ID, Final: title.Past.Final}), earlier
		next = earlier
		title, _ = earlier.OpenTitle(found.Charter.Policy.Title) // One that does not open leads no further.
	}
	return c, nil //nolint:nilerr // A chain ends at a link that is gone or does not fit.
}
