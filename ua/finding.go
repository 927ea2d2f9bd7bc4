package ua

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/replica"
)

// FindTargets returns the public targets, anywhere in the server's tree, in whose name or
// topic a word begins with each of these. [Agent.OpenInvite] takes one's Name@Domain.
// Their names and topics are strangers' text.
func (a *Agent) FindTargets(ctx context.Context, words ...string) (wire.Sightings, error) {
	result, err := wire.FindTargets.Call(ctx, a.device.Home, strings.ToValidUTF8(strings.Join(words, " "), " "))
	result.Found = slices.DeleteFunc(result.Found, func(s wire.Sighting) bool { return s.Check() != nil })
	if result.Trouble != nil {
		result.Trouble = result.Trouble.Tamed()
	}
	return result, err
}

// InTree reports whether finding, asking and watching reach beyond the user's own server.
func (a *Agent) InTree(ctx context.Context) (bool, error) {
	return wire.InTree.Call(ctx, a.device.Home, wire.Nothing{})
}

// AwaitListing returns once FindTargets, anywhere in the tree, shows a public target of this
// organisation as its server has it. Call it after [Agent.Flush]. Without it, and after
// [wire.Unavailable], the listing follows by itself.
func (a *Agent) AwaitListing(ctx context.Context, name string) error {
	_, err := wire.AwaitListing.Call(ctx, a.device.Home, replica.Fold(name))
	return err
}

// PickMirrors returns some servers of the tree that offer mirror space, and have just said that
// they have room for this one's targets. None is the user's own, or among except. If there are
// too few, the error is [wire.NotFound], and says what to do.
func (a *Agent) PickMirrors(ctx context.Context, count int, except ...keys.Domain) ([]wire.MirrorAnswer, error) {
	return a.pickMirrors(ctx, wire.MirrorWish{Count: count, Except: except})
}

// PickMirrorsFor is PickMirrors for one of the user's targets. Each has room for what that
// holds already, and none is a home of it.
func (a *Agent) PickMirrorsFor(ctx context.Context, name string, count int, except ...keys.Domain) ([]wire.MirrorAnswer, error) {
	t, err := a.Target(ctx, name)
	if err != nil {
		return nil, err
	} else if !t.Owner || t.Terms == nil {
		return nil, fmt.Errorf("changing %q: %w", t.Name, target.ErrNotOwner)
	}
	return a.pickMirrors(ctx, wire.MirrorWish{Count: count, Except: append(t.Terms.Homes(), except...), For: t.ID})
}

func (a *Agent) pickMirrors(ctx context.Context, wish wire.MirrorWish) ([]wire.MirrorAnswer, error) {
	picks, err := wire.PickMirrors.Call(ctx, a.device.Home, wish)
	switch {
	case err != nil:
		return nil, err
	case len(picks.Willing) >= wish.Count:
		return picks.Willing[:wish.Count], nil
	}
	var willing, reasons []string
	for _, w := range picks.Willing {
		willing = append(willing, string(w.Domain))
	}
	for _, d := range picks.Declined {
		if d.Reason != nil && len(reasons) < 3 {
			reasons = append(reasons, fmt.Sprintf("%s: %s", d.Domain, d.Reason.Tamed().Message))
		}
	}
	problem := fmt.Sprintf("no other server in the tree of %s has mirror space to offer", a.self.Domain())
	if len(willing) > 0 {
		problem = fmt.Sprintf("%d mirrors are wanted, and there is space on offer only at %s", wish.Count, strings.Join(willing, ", "))
	}
	if len(reasons) > 0 {
		problem += " (" + strings.Join(reasons, "; ") + ")"
	}
	return nil, wire.NotFound.Errorf("%s; ask an operator in the tree to run `umsd serve --offer-mirror 20GiB`, or name a mirror whose operator has run `umsd peer add` for your server", problem)
}
