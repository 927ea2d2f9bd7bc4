package ua

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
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
	picks, err := wire.PickMirrors.Call(ctx, a.device.Home, wire.MirrorWish{Count: count, Except: except})
	switch {
	case err != nil:
		return nil, err
	case len(picks.Willing) >= count:
		return picks.Willing[:count], nil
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
		problem = fmt.Sprintf("%d mirrors are wanted, and there is space on offer only at %s", count, strings.Join(willing, ", "))
	}
	if len(reasons) > 0 {
		problem += " (" + strings.Join(reasons, "; ") + ")"
	}
	return nil, wire.NotFound.Errorf("%s; ask an operator in the tree to run `umsd serve --offer-mirror 20GiB`, or name a mirror whose operator has run `umsd peer add` for your server", problem)
}
