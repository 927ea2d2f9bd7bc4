package aliases

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/alias"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/state"
	"example.org/ums/ua/internal/uplink"
)

// copies has the latest version of each of the user's aliases. So a device sees without
// asking when one needs signing again, and can bring it to a new agent with the old one gone.
const copies state.Table[ownCopy] = "alias" // address

type ownCopy struct {
	// Alias is absent once the operator has taken it away.
	Alias *alias.Alias `cbor:"1,keyasint,omitempty"`
}

// Own is one of the user's aliases.
type Own struct {
	Address keys.Address
	Plan
	Changed time.Time
	// Refusal is set by [Set], if the server would refuse internet mail for it.
	Refusal error
	// Opens names the targets to which it lets anyone post.
	Opens []string
}

func describe(d *device.Device, a alias.Alias) (Own, error) {
	p, _ := planOf(d, a)
	return device.Peek(d, func(s device.Tx) Own {
		own := Own{Address: a.Address, Plan: p.shown(s), Changed: a.Serial.Std()}
		for _, leg := range a.Course.Legs {
			if leg.Address == "" {
				own.Opens = append(own.Opens, labelOf(s, leg))
			}
		}
		return own
	})
}

// Parse reads an alias's address, or a name at the user's domain.
func Parse(d *device.Device, text string) (keys.Address, error) {
	if !strings.Contains(text, "@") {
		text = strings.TrimSpace(text) + "@" + string(d.Self.Domain())
	}
	parsed, err := keys.ParseAddress(text)
	if err != nil {
		return "", wire.Invalid.Wrap(err)
	}
	return parsed, nil
}

// holdings has the user's aliases, as their agent and as their devices have them.
type holdings struct {
	d            *device.Device
	held, copied map[keys.Address]alias.Alias
}

func copied(s device.Tx) map[keys.Address]alias.Alias {
	all := map[keys.Address]alias.Alias{}
	for _, c := range copies.All(s.State) {
		if c.Alias != nil {
			all[c.Alias.Address] = *c.Alias
		}
	}
	return all
}

func gather(ctx context.Context, d *device.Device) (h holdings, err error) {
	h = holdings{d: d, held: map[keys.Address]alias.Alias{}}
	if h.copied, err = device.ViewFull(d, func(s device.Tx) (map[keys.Address]alias.Alias, error) { return copied(s), nil }); err != nil {
		return h, err
	}
	// A target that an alias is to lead to may be on this device only.
	if err := d.DoChores(ctx); err != nil {
		return h, err
	}
	for after := keys.Address(""); len(h.held) < wire.MaxAliases; {
		page, err := wire.Aliases.Call(ctx, d.Home, after)
		if err != nil || len(page) == 0 {
			return h, err
		}
		for _, held := range page {
			a := held.Alias
			if a.Verify() != nil || a.Owner.Root != d.Self.Root() || a.Address <= after {
				return h, wire.Invalid.Errorf("the server keeps a false alias for this account")
			}
			h.held[a.Address], after = a, a.Address
		}
	}
	return h, nil
}

// named finds an alias by its address or, if that is at an agent which the user has left, its name.
func (h holdings) named(text string) (keys.Address, error) {
	address, err := Parse(h.d, text)
	if a, here := h.held[address]; err != nil || here && !a.Removed() || strings.Contains(text, "@") {
		return address, err
	}
	for _, other := range slices.Sorted(maps.Keys(h.copied)) {
		if other.Name() == address.Name() && !h.copied[other].Removed() {
			return other, nil
		}
	}
	return address, nil
}

// latest returns the user's last version of an alias, or none if it is not theirs.
func (h holdings) latest(ctx context.Context, address keys.Address) (a alias.Alias, ok bool, _ error) {
	a, ok = h.held[address]
	kept, wasKept := h.copied[address]
	if !ok && wasKept {
		var err error
		a, err = fetch(ctx, h.d, wire.AliasQuery{Address: address})
		if errors.Is(err, wire.NotFound) || err == nil && a.Owner.Root != h.d.Self.Root() {
			if !kept.Removed() {
				h.d.Warn(fmt.Errorf("the server of %s no longer has that as an alias of yours", address))
			}
			return alias.Alias{}, false, h.d.Apply(func(s device.Tx) { copies.Set(s.State, state.Row(address), ownCopy{}) })
		} else if errors.Is(err, uplink.ErrOffline) {
			return a, false, err
		}
	}
	if wasKept && a.Rank().Before(kept.Rank()) {
		a = kept
	}
	return a, ok || wasKept, nil
}

// sign makes a direction the version after one, which may be the zero one.
func sign(ctx context.Context, d *device.Device, direction alias.Direction, old alias.Alias) (wire.HeldAlias, error) {
	direction.Owner, direction.Serial = d.Self.Certificate.Identity, max(d.Self.Now(), old.Serial+1)
	order := wire.AliasOrder{Pointing: direction.Sign(d.Self.Speaker.Signer)}
	if old.Address != "" {
		order.Deed = &old.Deed
	}
	held, err := wire.SetAlias.Call(ctx, d.Home, order)
	switch {
	case err != nil:
		return held, err
	case held.Alias.Verify() != nil || held.Alias.Signature != order.Pointing.Signature:
		return held, wire.Invalid.Errorf("the server has confirmed another alias than the one that it was given")
	case held.Unlisted:
		d.Warn(fmt.Errorf("the directory has yet to take this version of %s; until it does, that holds only while your server is up", direction.Address))
	}
	return held, keep(d, held.Alias)
}

func keep(d *device.Device, a alias.Alias) error {
	return d.Apply(func(s device.Tx) {
		copies.Set(s.State, state.Row(a.Address), ownCopy{&a})
		s.Repin(a.Address, a.Owner.Root) // The name may have been someone else's.
	})
}

// Set makes an alias, or re-points it. It refuses a plan with a leg that is known to be wrong,
// a loop, or a chain that is too long or too wide.
func Set(ctx context.Context, d *device.Device, name string, wanted Plan) (Own, error) {
	h, err := gather(ctx, d)
	if err != nil {
		return Own{}, err
	}
	address, err := h.named(name)
	if err != nil {
		return Own{}, err
	}
	p, err := device.View(d, wanted.parse)
	if err != nil {
		return Own{}, err
	}
	if err := vet(ctx, d, address, p); err != nil {
		return Own{}, err
	}
	old, _, err := h.latest(ctx, address)
	if err != nil {
		return Own{}, err
	}
	direction, err := p.direct(ctx, d, address)
	if err != nil {
		return Own{}, err
	}
	held, err := sign(ctx, d, direction, old)
	if err != nil {
		return Own{}, err
	}
	own, err := describe(d, held.Alias)
	if held.Refusal != nil {
		own.Refusal = held.Refusal.Tamed()
	}
	return own, cmp.Or(err, warnOfLeftOpen(d, old.Course, direction.Course))
}

// warnOfLeftOpen names the targets that a course showed the way to, and the next does not.
// Whoever kept that way can post there still, and so can skip a service that is now in front.
func warnOfLeftOpen(d *device.Device, old, next alias.Course) error {
	for _, leg := range old.Legs {
		if leg.Address != "" || slices.ContainsFunc(next.Legs, func(l alias.Leg) bool { return l.Invite.Target == leg.Invite.Target }) {
			continue
		}
		label, err := device.Peek(d, func(s device.Tx) string { return labelOf(s, leg) })
		if err != nil {
			return err
		}
		d.Warn(fmt.Errorf("whoever has looked this alias up can still post straight to %q, until its owner runs `ums rotate` on it", label))
	}
	return nil
}

func vet(ctx context.Context, d *device.Device, address keys.Address, p plan) error {
	hops, err := (&walk{d: d, survey: true}).plan(ctx, p, target.Passage{}.Through(address))
	for err == nil && len(hops) > 0 {
		var next []Hop
		for _, hop := range hops {
			switch {
			case outbox.Hopeless(hop.Err):
				return fmt.Errorf("%s cannot lead to %s, since an alias's mail goes only sealed: %w", address, hop.Label, hop.Err)
			case hop.Err != nil:
				d.Warn(fmt.Errorf("%s is not checked: %w", hop.Label, hop.Err))
			case hop.Service:
				next = hop.Next
			}
		}
		hops = next
	}
	return err
}

// Remove ends one of the user's aliases, and frees its name.
func Remove(ctx context.Context, d *device.Device, name string) (keys.Address, error) {
	h, err := gather(ctx, d)
	if err != nil {
		return "", err
	}
	address, err := h.named(name)
	if err != nil {
		return "", err
	}
	old, ok, err := h.latest(ctx, address)
	if err != nil {
		return "", err
	} else if !ok || old.Removed() {
		return "", wire.NotFound.Errorf("you have no alias %s; `ums alias ls` lists yours", address)
	}
	if _, err = sign(ctx, d, alias.Direction{Address: address}, old); err != nil {
		return address, err
	}
	return address, warnOfLeftOpen(d, old.Course, alias.Course{})
}

// List returns the user's aliases, in order. It first mends any difference between what
// their agent has and what their devices know.
func List(ctx context.Context, d *device.Device) (all []Own, _ error) {
	h, err := gather(ctx, d)
	if err != nil {
		return nil, err
	}
	addresses := slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(h.held)), maps.Keys(h.copied))))
	for _, address := range slices.Compact(addresses) {
		a, err := h.mend(ctx, address)
		if err != nil {
			return nil, err
		} else if a.Removed() {
			continue
		}
		own, err := describe(d, a)
		if err != nil {
			return nil, err
		}
		all = append(all, own)
	}
	return all, nil
}
