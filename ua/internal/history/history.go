// Package history leads a reader back along a chain of targets, so that whoever
// joins it, at any link and however often, has the one conversation.
//
// [Trace] finds the links before one, and [Lineage.Adopt] makes them the user's.
// [Recall] does both at each sync, for chains that have a gap. A link is believed
// only if its own owner key has named the next.
package history

import (
	"context"
	"fmt"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
)

// MaxLinks bounds how far back a chain is followed, since its owner can make
// links at will and each takes up one of the reader's follows.
const MaxLinks = 256

// Link is a target in a chain, with the secrets that lead to it.
type Link struct {
	Access  *target.Access
	Charter target.Charter
	// Final is the hash of its list, by the word of the link after it.
	Final keys.Hash
}

// title is the zero one if the owner has sealed none that opens.
func (l Link) title() target.Title {
	title, _ := l.Access.OpenTitle(l.Charter.Policy.Title)
	return title
}

// Lineage is a link and those before it, latest first.
type Lineage []Link

// Trace goes back from a link as far as it can. An error says why that is not to
// the start, and the lineage is still good.
func Trace(ctx context.Context, d *device.Device, access *target.Access, charter target.Charter) (Lineage, error) {
	all := Lineage{{Access: access, Charter: charter}}
	for len(all) < MaxLinks {
		last := all[len(all)-1]
		if last.title().Past == (target.Past{}) {
			break
		}
		earlier, err := before(ctx, d, last)
		if err != nil {
			return all, fmt.Errorf("its messages from before a rotation are missing: %w", err)
		}
		if all.Has(earlier.Access.ID) {
			return all, wire.Invalid.Errorf("its owner has made its rotations into a circle")
		}
		all = append(all, earlier)
	}
	return all, nil
}

func before(ctx context.Context, d *device.Device, next Link) (Link, error) {
	title := next.title()
	charter, err := device.Peek(d, func(tx device.Tx) target.Charter { c, _ := tx.Charter(title.Follows.From); return c })
	if err == nil && (charter.Policy.Phase == target.Open || charter.Policy.Listing != target.ReadersList) {
		// A successor begins at the same homes, unless it was a transfer's.
		mirrors := slices.DeleteFunc(next.Charter.Policy.Homes(), func(home keys.Domain) bool { return home == title.Past.Home })
		charter, err = d.Describe(ctx, wire.Place{Target: title.Follows.From, Home: title.Past.Home, Mirrors: mirrors[:min(len(mirrors), target.MaxMirrors)]})
	}
	if err != nil {
		return Link{}, err
	}
	access, err := title.Predecessor(charter.Descriptor, next.Access.ID)
	switch {
	case err != nil:
		return Link{}, wire.Invalid.Wrap(err)
	case charter.Alive(d.Self.Now()) != nil:
		return Link{}, wire.Closed.Errorf("they were destroyed, or have expired")
	case charter.Policy.Listing != target.ReadersList:
		return Link{}, wire.Invalid.Errorf("only their owner may list them")
	}
	return Link{access, charter, title.Past.Final}, nil
}

// Has reports whether a target is among the links.
func (l Lineage) Has(id target.ID) bool {
	return slices.ContainsFunc(l, func(link Link) bool { return link.Access.ID == id })
}

// Known returns the latest of the links that the user is in.
func (l Lineage) Known(tx device.Tx) (replica.Held, bool) {
	for _, link := range l {
		if t, held := tx.Held(link.Access.ID); held && t.Title.Name != "" && !tx.HasLeft(t.ID) {
			return t, true
		}
	}
	return replica.Held{}, false
}

// Adopt puts the earlier links in the chain of the latest, which the user holds,
// and takes back any that they have left. It stops at one that is in another
// chain or has another name, and reports whether there was none.
func (l Lineage) Adopt(tx device.Tx) bool {
	head, held := tx.Head(l[0].Access.ID)
	if !held || tx.HasLeft(head.ID) {
		return false
	}
	for i, link := range l[1:] {
		t, next := replica.Held{Access: link.Access, Home: link.Charter.Policy.Home, Title: head.Title}, l[i].Access.ID
		had, known := tx.Held(t.ID)
		after, linked := tx.Successor(t.ID)
		if t.ID == head.ID || linked && after.ID != next || known && !tx.HasLeft(t.ID) && replica.Fold(had.Title.Name) != replica.Fold(head.Title.Name) {
			return false
		}
		if tx.Hold(t); tx.HasLeft(t.ID) {
			tx.Return(t)
		}
		if !linked {
			tx.LogHomes(link.Charter)
			tx.LinkBack(t.ID, link.Final, next)
		}
	}
	return true
}
