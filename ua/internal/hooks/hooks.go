// Package hooks is the owner's side of webhooks, and the keys that they run on.
//
// The state log says which hooks a user has, and [Tend] makes the server agree. The
// server keeps a target's post secret sealed to each hook's key, and has the means
// to open it only while a request brings them.
package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

const records state.Table[record] = "hook" // hook

// record is zero once its hook has been removed.
type record struct {
	// Target is any link of the chain that it posts to.
	Target  target.ID      `cbor:"1,keyasint,omitzero"`
	Label   keys.Name      `cbor:"2,keyasint,omitempty"`
	Key     keys.Recipient `cbor:"3,keyasint,omitzero"`
	Created tism.Time      `cbor:"4,keyasint,omitempty"`
	// Stamp ties it to one generation of the user's keys.
	Stamp keys.Hash `cbor:"5,keyasint,omitzero"`
}

// stamp takes the account's secret, so a stolen device cannot log a hook that
// outlasts the replacing of its keys.
func stamp(tx device.Tx, id keys.Hash) keys.Hash {
	return keys.Hash(keys.Secret(tx.Self.Account).Derive("hook stamp", id[:]))
}

// Hook describes a webhook.
type Hook struct {
	ID keys.Hash
	// Target is the name of what it posts to, and Head the latest link of that.
	Target  string
	Head    target.ID
	Label   keys.Name
	Created time.Time
	// Void says that it was made with earlier keys, and posts no more.
	Void bool
}

// From returns the address that readers see on a hook's posts.
func From(label keys.Name) keys.Address { return label.At(address.HookDomain) }

// logged is a hook whose target is still the user's.
type logged struct {
	record
	head replica.Held
	void bool
}

func listed(tx device.Tx) map[keys.Hash]logged {
	all := map[keys.Hash]logged{}
	for key, r := range records.All(tx.State) {
		if r.Label == "" || len(key.Row) != len(keys.Hash{}) {
			continue
		}
		id := keys.Hash(key.Row)
		if head, held := tx.Head(r.Target); held && head.Owns() && !tx.Destroyed(head.ID) && !head.Descriptor.Expires.Passed(tx.Now) {
			all[id] = logged{r, head, r.Stamp != stamp(tx, id)}
		}
	}
	return all
}

// standing returns the hooks that the server is to have.
func standing(tx device.Tx) map[keys.Hash]logged {
	all := listed(tx)
	maps.DeleteFunc(all, func(_ keys.Hash, l logged) bool { return l.void })
	return all
}

func (l logged) describe(id keys.Hash) Hook {
	return Hook{id, l.head.Title.Name, l.head.ID, l.Label, l.Created.Std(), l.void}
}

// All returns the user's hooks, by target and label.
func All(tx device.Tx) (all []Hook) {
	for id, l := range listed(tx) {
		all = append(all, l.describe(id))
	}
	slices.SortFunc(all, func(a, b Hook) int {
		return cmp.Or(cmp.Compare(a.Target, b.Target), cmp.Compare(a.Label, b.Label), a.Created.Compare(b.Created))
	})
	return all
}

// Add gives one of the user's targets a hook, and returns once the server has it.
// An empty label stands for the first that is free of script, script2 and so on.
// The hook takes the place of a void one with its label.
func Add(ctx context.Context, d *device.Device, t replica.Held, label string) (made Hook, _ keys.Password, _ error) {
	token := keys.NewPassword()
	secret := SecretOf(token)
	id, r := secret.ID(), record{Target: t.ID, Key: secret.secret.Opener().Recipient()}
	err := d.UpdateFull(func(tx device.Tx) (err error) {
		if r.Label, err = vacancy(tx, t, label); err != nil {
			return err
		}
		for earlier, l := range listed(tx) {
			if l.head.ID == t.ID && l.Label == r.Label {
				forget(tx, earlier)
			}
		}
		r.Created, r.Stamp = tx.Now, stamp(tx, id)
		records.Set(tx.State, state.Row(id[:]), r)
		return nil
	})
	if err != nil {
		return Hook{}, "", err
	}
	if err := Tend(ctx, d); err != nil {
		return Hook{}, "", errors.Join(err, d.Apply(func(tx device.Tx) { forget(tx, id) }))
	}
	return logged{record: r, head: t}.describe(id), token, nil
}

// vacancy checks that a target can have one more hook, and returns its label.
func vacancy(tx device.Tx, t replica.Held, asked string) (keys.Name, error) {
	const maxLabel, usual = 32, "script"
	all := slices.DeleteFunc(All(tx), func(h Hook) bool { return h.Void })
	taken := func(label keys.Name) bool {
		return slices.ContainsFunc(all, func(h Hook) bool { return h.Head == t.ID && h.Label == label })
	}
	label, err := keys.ParseName(cmp.Or(asked, usual))
	for n := 2; asked == "" && taken(label); n++ {
		label = keys.Name(usual + strconv.Itoa(n))
	}
	switch charter := tx.OwnCharter(t.Access); {
	case err != nil || len(label) > maxLabel:
		return "", wire.Invalid.Errorf("%.80q cannot be a label; use up to %d of a-z, 0-9 and . _ -, as in sms or nightly-build", asked, maxLabel)
	case t.Descriptor.Unstored:
		return "", wire.Invalid.Errorf("%q stores nothing, and a hook confirms only what is stored; use a room", t.Title.Name)
	case charter.Policy.Phase != target.Open || charter.Alive(tx.Now) != nil:
		return "", wire.Closed.Errorf("%q is closed, or is being rotated", t.Title.Name)
	case taken(label):
		return "", wire.Exists.Errorf("%q has a hook called %s; choose another label, or `ums hook rm` that one", t.Title.Name, label)
	case len(all) >= wire.MaxHooks:
		return "", wire.TooLarge.Errorf("you may have %d hooks; remove one first", wire.MaxHooks)
	}
	return label, nil
}

func forget(tx device.Tx, id keys.Hash) { records.Set(tx.State, state.Row(id[:]), record{}) }

// Remove ends a hook. If it succeeds, the hook's URL is of no more use.
func Remove(ctx context.Context, d *device.Device, id keys.Hash) error {
	if err := d.UpdateFull(func(tx device.Tx) error { forget(tx, id); return nil }); err != nil {
		return err
	}
	if err := Tend(ctx, d); err != nil {
		return fmt.Errorf("the hook works until your next sync: %w", err)
	}
	return nil
}
