package aliases

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/alias"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/people"
)

// MaxReach bounds the legs and members that one alias leads to, at all depths together.
const MaxReach = 256

// Kind is what a hop is.
type Kind string

// The kinds.
const (
	Person Kind = "person" // or an address that could not be looked up
	Target Kind = "target"
	Shared Kind = "shared"
	AllOf  Kind = "all"
	AnyOf  Kind = "any"
)

// Hop is an alias or one of its legs, with all that it leads to.
type Hop struct {
	// Label is an address, or what the user calls a target.
	Label string
	Kind  Kind
	// Service marks one that passes messages on. Only the alias's owner is shown where to.
	Service bool
	// Owner is the root key of an alias.
	Owner keys.Public
	// Err says why there is no way to it, for now or for good.
	Err  error
	Next []Hop

	recipient outbox.Recipient
}

// ends returns those who get a post.
func ends(hops []Hop) (all []outbox.Leg) {
	for _, h := range hops {
		if len(h.Next) == 0 {
			all = append(all, outbox.Leg{Recipient: h.recipient, Err: h.Err})
		}
		all = append(all, ends(h.Next)...)
	}
	return all
}

// walk is one resolution. What is wrong with a leg is noted in its hop. An error that is
// returned is a loop or a bound, and stops all of it.
type walk struct {
	d *device.Device
	// survey follows every leg, and the user's own stacks, and is for no message.
	survey bool
	// thread is that of the message. With none, an anycast sets undecided.
	thread    string
	undecided atomic.Bool
	reach     atomic.Int32
}

// Follow is that of [device.Aliases].
func Follow(ctx context.Context, d *device.Device, r outbox.Recipient, a *alias.Alias, message *tism.Head) outbox.Finding {
	w := &walk{d: d}
	if message != nil {
		var err error
		if w.thread, err = device.Peek(d, func(s device.Tx) string { return threadOf(s, *message) }); err != nil {
			return outbox.Finding{Err: err}
		}
	}
	hop, err := w.alias(ctx, *a, r.Passage, false)
	if err == nil && w.undecided.Load() {
		return outbox.Finding{Alias: a}
	}
	return finding(a.Address, hop.Next, cmp.Or(err, hop.Err))
}

// finding fails if no leg can ever be reached.
func finding(address keys.Address, hops []Hop, err error) outbox.Finding {
	legs := ends(hops)
	if err == nil && !slices.ContainsFunc(legs, func(l outbox.Leg) bool { return !outbox.Hopeless(l.Err) }) {
		err = fmt.Errorf("the alias %s leads to %s: %w", address, legs[0].Label, legs[0].Err)
	}
	if err != nil {
		return outbox.Finding{Err: err}
	}
	return outbox.Finding{Legs: legs}
}

// Show returns all that an alias leads to.
func Show(ctx context.Context, d *device.Device, address keys.Address) (Hop, error) {
	a, err := present(ctx, d, address)
	if err != nil {
		return Hop{}, err
	}
	return (&walk{d: d, survey: true}).alias(ctx, a, target.Passage{}, false)
}

func chain(p target.Passage, next keys.Address) string {
	return strings.ReplaceAll(p.Through(next).Path, " ", " -> ")
}

// alias follows one that a passage has reached. With probe, a leg counts only if its server answers now.
func (w *walk) alias(ctx context.Context, a alias.Alias, p target.Passage, probe bool) (hop Hop, err error) {
	if len(p.Aliases()) == target.MaxAliases {
		return hop, wire.TooLarge.Errorf("a chain may have %d aliases, and this is longer: %s", target.MaxAliases, chain(p, a.Address))
	}
	hop = Hop{Label: string(a.Address), Kind: kindOf(a.Course.Any), Owner: a.Owner.Root}
	if own, mine := planOf(w.d, a); mine && w.survey {
		hop.Kind = kindOf(own.Any)
		hop.Next, err = w.plan(ctx, own, p.Through(a.Address))
		return hop, err
	}
	hop.Next, hop.Err, err = w.course(ctx, a.Course, p.Through(a.Address), probe)
	return hop, err
}

func kindOf(anycast bool) Kind {
	if anycast {
		return AnyOf
	}
	return AllOf
}

// plan surveys one of the user's own.
func (w *walk) plan(ctx context.Context, own plan, p target.Passage) ([]Hop, error) {
	if len(own.Via) == 0 {
		return w.all(ctx, alias.Course{Legs: own.Legs}, p, false)
	}
	hops, err := w.all(ctx, alias.Course{Legs: own.Via[:1], Stage: 1}, p, false)
	if own.Via = own.Via[1:]; err == nil {
		hops[0].Next, err = w.plan(ctx, own, p)
	}
	return hops, err
}

// course returns the legs that a message takes or, if an anycast has none, why.
func (w *walk) course(ctx context.Context, c alias.Course, p target.Passage, probe bool) (_ []Hop, none, _ error) {
	switch {
	case !c.Any || w.survey:
		hops, err := w.all(ctx, c, p, probe)
		return hops, nil, err
	case w.thread == "":
		w.undecided.Store(true)
		return nil, nil, nil
	}
	return w.choose(ctx, c.Legs, p)
}

func (w *walk) all(ctx context.Context, c alias.Course, p target.Passage, probe bool) ([]Hop, error) {
	hops, failures := make([]Hop, len(c.Legs)), make([]error, len(c.Legs))
	var lookups sync.WaitGroup
	p.Stage = c.Stage
	for i, leg := range c.Legs {
		lookups.Go(func() { hops[i], failures[i] = w.leg(ctx, leg, p, probe) })
	}
	lookups.Wait()
	return hops, cmp.Or(failures...)
}

func (w *walk) spend(p target.Passage, count int) error {
	if w.reach.Add(int32(min(count, MaxReach+1))) > MaxReach {
		return wire.TooLarge.Errorf("an alias may lead to %d legs in all, and %s leads to more", MaxReach, p.First())
	}
	return nil
}

func addressee(address keys.Address, p target.Passage) outbox.Recipient {
	return outbox.Recipient{Label: string(address), Mailbox: string(address), Address: address, Passage: p}
}

func (w *walk) leg(ctx context.Context, leg alias.Leg, p target.Passage, probe bool) (Hop, error) {
	if slices.Contains(p.Aliases(), leg.Address) {
		return Hop{}, wire.Invalid.Errorf("these aliases make a loop: %s", chain(p, leg.Address))
	} else if err := w.spend(p, 1); err != nil {
		return Hop{}, err
	} else if leg.Address == "" {
		return w.target(ctx, leg.Invite, p, probe), nil
	}
	r := addressee(leg.Address, p)
	hop := Hop{Label: r.Label, Kind: Person, Service: p.Stage != 0, recipient: r}
	if standing, err := device.Peek(w.d, func(s device.Tx) people.Standing { return s.Standing(leg.Address) }); standing == people.Blocked || err != nil {
		hop.Err = cmp.Or(err, error(wire.Invalid.Errorf("you have blocked %s", leg.Address)))
		return hop, nil
	}
	r.Recheck = probe
	switch found := w.d.LookUp(ctx, r); {
	case hop.Service && (found.Alias != nil || found.Group != nil || len(found.Members) > 0):
		hop.Err = wire.Invalid.Errorf("%s is not one person, so it cannot be a service", leg.Address)
	case found.Alias != nil:
		next, err := w.alias(ctx, *found.Alias, p, probe)
		next.recipient = hop.recipient // While none of its legs can be chosen, the message waits for it.
		return next, err
	case found.Group != nil:
		return w.target(ctx, found.Group.Invite, p, probe), nil
	case len(found.Members) > 0:
		hop.Kind = Shared
		for _, member := range found.Members {
			hop.Next = append(hop.Next, Hop{Label: string(member), Kind: Person, recipient: addressee(member, p)})
		}
		return hop, w.spend(p, len(found.Members))
	default:
		hop.Err = found.Err
	}
	return hop, nil
}

func labelOf(s device.Tx, leg alias.Leg) string {
	known, _ := s.Held(leg.Invite.Target)
	return cmp.Or(string(leg.Address), known.Title.Name, fmt.Sprintf("target %.10s at %s", leg.Invite.Target, leg.Invite.Home))
}

func (w *walk) target(ctx context.Context, invite target.Invite, p target.Passage, probe bool) Hop {
	label, err := device.Peek(w.d, func(s device.Tx) string { return labelOf(s, alias.Leg{Invite: invite}) })
	r := outbox.Recipient{Label: label, Invite: invite, Passage: p}
	hop := Hop{Label: label, Kind: Target, Service: p.Stage != 0, recipient: r}
	r.Recheck = probe || w.survey
	if hop.Err = cmp.Or(err, w.d.LookUp(ctx, r).Err); hop.Err != nil {
		return hop
	}
	_, hop.Err = device.View(w.d, func(s device.Tx) (wire.Nothing, error) {
		way, known := s.WayTo(r)
		if !known {
			return wire.Nothing{}, wire.Unavailable.Errorf("there is no way to %s yet", label)
		} else if way.Descriptor.Unstored {
			return wire.Nothing{}, wire.Invalid.Errorf("%s is live, and stores nothing, so no alias can lead there", label)
		} else if charter, _ := s.Charter(way.ID); r.Recheck && charter.Policy.Phase != target.Open {
			return wire.Nothing{}, wire.Closed.Errorf("%s is closed", label)
		}
		return wire.Nothing{}, nil
	})
	return hop
}
