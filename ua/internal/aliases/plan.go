package aliases

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/linktext"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/alias"
	"example.org/ums/target"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/named"
	"example.org/ums/ua/internal/replica"
)

// Plan is where an alias is to lead. Each text is an address, the name of one of the user's
// own targets, or an invite.
type Plan struct {
	To []string
	// Any sends each thread to one of those, and not to all.
	Any bool
	// Via has the services that a message goes through first, in order.
	Via []string
}

// plan is all that the owner knows of an alias.
type plan struct {
	Legs []alias.Leg `cbor:"1,keyasint"`
	Any  bool        `cbor:"2,keyasint,omitempty"`
	Via  []alias.Leg `cbor:"3,keyasint,omitempty"`
}

func memos(voice keys.Secret) keys.Cipher { return voice.Cipher("alias memo") }

// planOf returns that of an alias, if it is the user's.
func planOf(d *device.Device, a alias.Alias) (own plan, mine bool) {
	if mine = a.Owner.Root == d.Self.Root(); !mine || len(a.Stages) == 0 {
		return plan{Legs: a.Course.Legs, Any: a.Course.Any}, mine
	}
	for _, voice := range d.Self.Voices() {
		if plain, err := memos(voice).Open(a.Memo, []byte(a.Address)); err == nil {
			return own, codec.Decode(plain, &own) == nil
		}
	}
	return own, false
}

func (p Plan) parse(s device.Tx) (own plan, err error) {
	if own.Legs, err = parseLegs(s, p.To); err != nil {
		return own, err
	}
	if own.Via, err = parseLegs(s, p.Via); err != nil {
		return own, err
	}
	switch first := slices.IndexFunc(own.Via, func(l alias.Leg) bool { return l.Address == "" }); {
	case len(own.Legs) == 0:
		return own, wire.Invalid.Errorf("an alias needs somewhere to lead")
	case len(own.Legs) > alias.MaxLegs:
		return own, wire.TooLarge.Errorf("an alias may have %d legs, and this has %d; lead it to further aliases, or to a group", alias.MaxLegs, len(own.Legs))
	case len(own.Via) > alias.MaxStages:
		return own, wire.TooLarge.Errorf("an alias may go through %d services, and this has %d", alias.MaxStages, len(own.Via))
	case first >= 0 && first != len(own.Via)-1:
		return own, wire.Invalid.Errorf("only the last service can be a target, since the one after it could not tell who may pass messages on")
	}
	own.Any = p.Any
	return own, nil
}

func parseLegs(s device.Tx, texts []string) (all []alias.Leg, _ error) {
	seen := map[alias.Leg]bool{}
	for _, text := range address.Split(texts) {
		leg, err := parseLeg(s, strings.TrimSpace(text))
		if err != nil {
			return nil, err
		} else if !seen[leg] {
			all, seen[leg] = append(all, leg), true
		}
	}
	return all, nil
}

func parseLeg(s device.Tx, text string) (alias.Leg, error) {
	if _, link := linktext.KindOf(text); link {
		invite, err := target.ParseInvite(text)
		if invite.Read = (keys.Secret{}); err == nil && invite.Post.IsZero() {
			err = target.ErrNotPoster
		}
		return alias.Leg{Invite: invite}, err
	}
	if strings.Contains(text, "@") {
		_, user, err := address.Parse(text)
		if err == nil && user == "" {
			err = wire.Invalid.Errorf("%.80q is not an address that a ums user can have, and an alias leads only to those", text)
		}
		return alias.Leg{Address: user}, err
	}
	t, err := named.Find(s, text)
	switch {
	case errors.Is(err, wire.NotFound):
		return alias.Leg{}, wire.NotFound.Errorf("%.80q is not an address, an invite, or one of your targets; write an address like alice@%s", text, s.Self.Domain())
	case err != nil:
		return alias.Leg{}, err
	case !t.Owns():
		return alias.Leg{}, wire.Denied.Errorf("an alias would let anyone post to %q, which is not yours; ask its owner to make one", t.Title.Name)
	}
	return legTo(s, t)
}

func legTo(s device.Tx, t replica.Held) (alias.Leg, error) {
	place := s.Place(t.ID, t.Home)
	invite, err := t.Invite(place.Home, target.Rights{Post: true})
	invite.Mirrors = target.JoinDomains(place.Mirrors)
	return alias.Leg{Invite: invite}, err
}

// refreshed returns the plan with the user's present address, and the present keys and homes
// of their own targets, and reports whether that is a change.
func (p plan) refreshed(s device.Tx) (_ plan, changed bool) {
	refresh := func(legs []alias.Leg) (all []alias.Leg) {
		for _, was := range legs {
			leg := was
			if s.Self.Is(was.Address) {
				leg.Address = s.Self.Address()
			} else if t, held := s.Head(was.Invite.Target); held && t.Owns() {
				if now, err := legTo(s, t); err == nil {
					leg = now
				}
			}
			all, changed = append(all, leg), changed || leg != was
		}
		return all
	}
	p.Legs, p.Via = refresh(p.Legs), refresh(p.Via)
	return p, changed
}

func (p plan) shown(s device.Tx) Plan {
	shown := Plan{Any: p.Any}
	for _, leg := range p.Legs {
		shown.To = append(shown.To, labelOf(s, leg))
	}
	for _, leg := range p.Via {
		shown.Via = append(shown.Via, labelOf(s, leg))
	}
	return shown
}

// direct shows the first leg alone, and seals to each service the step after it.
func (p plan) direct(ctx context.Context, d *device.Device, name keys.Address) (alias.Direction, error) {
	course := func(i int) alias.Course {
		if i == len(p.Via) {
			return alias.Course{Legs: p.Legs, Any: p.Any}
		}
		return alias.Course{Legs: p.Via[i : i+1], Stage: i + 1}
	}
	direction := alias.Direction{Address: name, Course: course(0)}
	var before keys.Public
	for i, service := range p.Via {
		key, root, err := sealingKey(ctx, d, service)
		if err != nil {
			return direction, fmt.Errorf("a service must be one person or a target, and its key is needed now: %w", err)
		}
		sealed, err := alias.Stage{Next: course(i + 1), After: before}.Seal(name, key)
		if err != nil {
			return direction, err
		}
		direction.Stages, before = append(direction.Stages, sealed), root
	}
	if len(p.Via) > 0 {
		direction.Memo = memos(d.Self.Voice).Seal(codec.Encode(p), []byte(name))
	}
	return direction, nil
}

func sealingKey(ctx context.Context, d *device.Device, service alias.Leg) (_ keys.Recipient, root keys.Public, _ error) {
	if service.Address == "" {
		charter, err := d.Describe(ctx, replica.InvitedTo(service.Invite))
		return charter.Descriptor.Readers, root, err
	}
	card, err := d.FetchCard(ctx, service.Address)
	if err == nil {
		err = d.Update(func(s device.Tx) error { return s.TakeCard(card) })
	}
	return card.Sealing, card.Identity.Root, err
}
