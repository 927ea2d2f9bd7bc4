package listbook

import (
	"regexp"
	"strings"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

const (
	// maxSubscribers counts those of one list in any state.
	maxSubscribers = 5000
	// askAgainAfter is how long a request for confirmation stands alone.
	askAgainAfter = 24 * time.Hour
)

func (b Book) subscriber(l wire.List, handle wire.Handle) (wire.Subscriber, bool) {
	if s, ok := subscribers.Get(b.Tx, keyOf(l.Address, handle[:])); ok && !b.lapsed(s) {
		return s, true
	}
	return wire.Subscriber{}, false
}

func (b Book) lapsed(s wire.Subscriber) bool {
	age := b.Now.Sub(s.Asked)
	return s.State == wire.Unconfirmed && age >= wire.ConfirmWithin || s.State == wire.Unapproved && age >= wire.DecideWithin
}

func subscriberKey(l wire.List, s wire.Subscriber) kv.Key {
	handle := wire.HandleOf(s.Address)
	return keyOf(l.Address, handle[:])
}

func (b Book) dropSubscriber(l *wire.List, s wire.Subscriber) {
	subscribers.Delete(b.Tx, subscriberKey(*l, s))
	l.Subscribers--
	b.refund(*l, subscriberWeight)
}

// expel takes some users off a list, under whatever tags they have subscribed.
func (b Book) expel(l wire.List, users []keys.Address) {
	expelled := map[string]bool{}
	for _, user := range users {
		expelled[string(user)] = true
	}
	for _, s := range subscribers.Values(b.Tx, within(l.Address)) {
		if name, domain := untagged(s.Address); expelled[name+"@"+domain] {
			b.dropSubscriber(&l, s)
		}
	}
	b.put(l)
}

// some returns the first subscribers after a handle who are wanted.
func (b Book) some(l wire.List, after wire.Handle, limit int, wanted func(wire.Subscriber) bool) (found []wire.Subscriber) {
	for _, s := range subscribers.Scan(b.Tx, kv.Range{Prefix: keyOf(l.Address), After: keyOf(l.Address, after[:])}) {
		if wanted(s) {
			if found = append(found, s); len(found) == limit {
				break
			}
		}
	}
	return found
}

// Subscribers does [wire.Subscribers].
func (b Book) Subscribers(account keys.Name, page wire.ListPage[wire.Handle]) ([]wire.Subscriber, error) {
	l, err := b.Find(page.List, account)
	return b.some(l, page.After, wire.MaxItems, func(s wire.Subscriber) bool { return !b.lapsed(s) }), err
}

// Subscribe does [wire.Subscribe], for the list's owner or, with no account, for
// the gateway, which has checked any token.
func (b Book) Subscribe(account keys.Name, request wire.Subscription) (wire.Subscriber, error) {
	l, err := b.running(request.List, account)
	if err != nil && (!l.Ended || request.Step != wire.Leave) {
		return wire.Subscriber{}, err
	}
	s, known := b.subscriber(l, wire.HandleOf(request.Address))
	switch {
	case known && !strings.EqualFold(s.Address, request.Address):
		return wire.Subscriber{}, wire.Exists.Errorf("%s cannot be told from another subscriber; use another address", request.Address)
	case request.Step == wire.Ask:
		return b.ask(l, s, request.Address, account != "")
	case !known:
		return s, wire.NotFound.Errorf("%s is not subscribed to %s", request.Address, l.Address)
	case request.Step == wire.Leave:
		b.dropSubscriber(&l, s)
		b.put(l)
		return wire.Subscriber{Address: s.Address}, nil
	case request.Step == wire.Confirm && account == "":
		return b.confirm(l, s), nil
	case request.Step == wire.Bounce && account == "":
		return b.bounce(l, s, request.Status), nil
	}
	return wire.Subscriber{}, wire.Denied.Errorf("only the holder of an address can take the step %.20q", request.Step)
}

// ask has someone asked to confirm, if that is called for. S is zero for a newcomer.
func (b Book) ask(l wire.List, s wire.Subscriber, address string, byOwner bool) (wire.Subscriber, error) {
	s.Approved = s.Approved || byOwner
	switch {
	case s.State == wire.Unapproved && s.Approved:
		return b.admit(l, s), nil
	case s.State == wire.Subscribed, s.State == wire.Unapproved, s.State == wire.Unconfirmed && b.Now.Sub(s.Asked) < askAgainAfter:
		subscribers.Put(b.Tx, subscriberKey(l, s), s)
		return s, nil
	}
	s = wire.Subscriber{Address: address, State: wire.Unconfirmed, Asked: b.Now, Approved: s.Approved}
	newcomer := !subscribers.Has(b.Tx, subscriberKey(l, s))
	if newcomer && l.Subscribers >= maxSubscribers {
		return s, wire.TooLarge.Errorf("%s has %d subscribers, which is the most that a list may", l.Address, maxSubscribers)
	}
	if err := b.ration(l, address, byOwner); err != nil {
		return s, err
	}
	if newcomer {
		l.Subscribers++
		if err := b.Store.Spend(l.Owner, subscriberWeight); err != nil {
			return s, err
		}
		b.put(l)
	}
	b.remind(l, wire.ConfirmWithin)
	return b.move(l, s, wire.Unconfirmed, wire.SendRequest), nil
}

func (b Book) confirm(l wire.List, s wire.Subscriber) wire.Subscriber {
	switch {
	case s.State != wire.Unconfirmed:
		return s
	case s.Approved || l.Rules.OpenToAll:
		return b.admit(l, s)
	}
	b.remind(l, wire.DecideWithin)
	return b.move(l, s, wire.Unapproved, wire.TellWaiting)
}

func (b Book) admit(l wire.List, s wire.Subscriber) wire.Subscriber {
	s.Bounces = 0
	return b.move(l, s, wire.Subscribed, wire.SendWelcome)
}

// move puts a subscriber in a state, and has someone told.
func (b Book) move(l wire.List, s wire.Subscriber, state wire.SubscriberState, errand wire.Errand) wire.Subscriber {
	s.State = state
	subscribers.Put(b.Tx, subscriberKey(l, s), s)
	b.assign(l, wire.Task{Errand: errand, Subscriber: wire.HandleOf(s.Address)})
	return s
}

var (
	permanent = regexp.MustCompile(`^5\.\d{1,3}\.\d{1,3}$`)
	// aboutTheMessage are the failures that say nothing of an address: those of size,
	// content and policy (RFC 3463 sections 3.3, 3.4, 3.7 and 3.8). If they counted,
	// a few posts could suspend everyone.
	aboutTheMessage = regexp.MustCompile(`^5\.(2\.3$|3\.4$|6\.|7\.)`)
)

func (b Book) bounce(l wire.List, s wire.Subscriber, status string) wire.Subscriber {
	if !permanent.MatchString(status) {
		status = "5.0.0"
	}
	// The posts that ran out of time in one outage count as one.
	const timedOut = "5.4.7"
	if status == timedOut && s.Bounces > 0 && b.Now.Sub(s.Bounced) < patience {
		return s
	}
	if aboutTheMessage.MatchString(status) || s.State == wire.Suspended {
		return s
	}
	if b.Now.Sub(s.Bounced) >= wire.ForgetBounces {
		s.Bounces = 0
	}
	s.Bounces, s.Bounced, s.Status = s.Bounces+1, b.Now, status
	if s.State == wire.Subscribed && s.Bounces >= wire.MaxBounces {
		return b.move(l, s, wire.Suspended, wire.TellSuspended)
	}
	subscribers.Put(b.Tx, subscriberKey(l, s), s)
	return s
}
