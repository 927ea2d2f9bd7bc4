package ua

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/state"
)

// routeTo returns the best way to a person that needs no look-up: the mailbox
// that they gave the user, or else their public inbox as last seen.
func (s *session) routeTo(address keys.Address, tables ...state.Table[offer]) (target.Route, bool) {
	if a := s.agent; address == a.Address() && !a.SendOnly() {
		route, err := a.inbox.Route(a.domain())
		return route, err == nil
	}
	pin, _ := s.pinned(address)
	for _, table := range tables {
		if o, _ := table.Get(s.state, state.Row(address)); o.Route != nil && o.Root == pin {
			return *o.Route, true
		}
	}
	return target.Route{}, false
}

// settled reports whether the way to a recipient is one that no look-up could
// improve on. A public inbox is not: its card may have changed.
func (s *session) settled(r recipient) bool {
	if r.address != "" {
		_, ok := s.routeTo(r.address, replyTo)
		return ok
	}
	_, _, ok := s.wayTo(r)
	return ok
}

// wayTo returns the target to post to for a recipient, and its home.
func (s *session) wayTo(r recipient) (*target.Access, keys.Domain, bool) {
	route, ok := target.Route{Invite: r.invite}, false
	if r.address != "" {
		route, ok = s.routeTo(r.address, replyTo, inboxes)
	} else if t, held := s.held(r.invite.Target); held && t.Posts() {
		return t.Access, t.home, true
	} else {
		var charter target.Charter
		charter, ok = charters.Get(s.Tx, r.invite.Target[:])
		route.Descriptor = charter.Descriptor
	}
	if !ok {
		return nil, "", false
	}
	access, err := s.agent.unlock(route.Invite.Target, route.Descriptor, route.Invite.Secrets())
	return access, route.Invite.Home, err == nil
}

// lookUpAll finds the ways to recipients, and returns the failures.
func (a *Agent) lookUpAll(ctx context.Context, all []recipient) map[recipient]error {
	const atOnce = 16
	var mu sync.Mutex // guards failures
	failures := map[recipient]error{}
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, r := range all {
		group.Go(func() error {
			if err := a.lookUp(ctx, r); err != nil {
				mu.Lock()
				defer mu.Unlock()
				failures[r] = err
			}
			return nil
		})
	}
	_ = group.Wait() // No function returns an error.
	return failures
}

func (a *Agent) lookUp(ctx context.Context, r recipient) error {
	if settled, err := view(a, func(s *session) (bool, error) { return s.settled(r), nil }); settled || err != nil {
		return err
	}
	if r.address != "" {
		card, err := a.fetchCard(ctx, r.address)
		if err != nil {
			return err
		}
		return a.update(func(s *session) error { return s.takeCard(card) })
	}
	charter, err := a.describe(ctx, wire.Place{Target: r.invite.Target, Home: r.invite.Home})
	if err != nil {
		return fmt.Errorf("%s: %w", r.label, err)
	}
	if _, err := target.Unlock(charter.Descriptor, r.invite.Secrets()); err != nil {
		return wire.Denied.Errorf("the invite does not fit %s: %v", r.label, err)
	}
	return nil
}

// replyRoute accepts someone to whom the user writes, and returns the mailbox to
// tell them of, unless they are using it.
func (s *session) replyRoute(address keys.Address) (*target.Route, error) {
	a := s.agent
	if address == "" || address == a.Address() || a.SendOnly() {
		return nil, nil
	}
	// Initial, so that it cannot undo a block made on another device meanwhile.
	contacts.Init(s.state, state.Row(address), contact{Standing: Accepted})
	if s.contact(address).Standing != Accepted {
		return nil, nil
	}
	mailbox, err := s.giveMailbox(address)
	if err != nil {
		return nil, err
	}
	if used, _ := inUse.Get(s.state, state.Row(mailbox.ID[:])); used {
		return nil, nil
	}
	route, err := mailbox.Route(a.domain())
	return &route, err
}

// forgetRoute drops a mailbox that has turned out to be closed or gone, so that
// the next message goes by the person's card.
func (s *session) forgetRoute(n note, why error) {
	if n.Address == "" || !errors.Is(why, wire.Closed) && !errors.Is(why, wire.NotFound) {
		return
	}
	if o, _ := replyTo.Get(s.state, state.Row(n.Address)); o.Route != nil && o.Route.Invite.Target == n.Target {
		o.Route = nil
		replyTo.Set(s.state, state.Row(n.Address), o)
	}
}
