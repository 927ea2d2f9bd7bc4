// Package mailinglist is the owner's side of a mailing list: the policy that says
// there is one, the secrets that the gateway is given, and the mail that it holds.
//
// The policy always goes first. The gateway gets a target's secrets only once its
// agent has the owner's signed word that it may, which is what members are shown.
package mailinglist

import (
	"context"
	"fmt"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/rotation"
)

// entrusted has the list for which this device has handed over a target's secrets.
const entrusted kv.Table[target.MailingList] = "entrusted" // target

// Of returns the list that one of the user's targets is, which is zero for none.
func Of(tx device.Tx, t replica.Held) target.MailingList {
	return tx.OwnCharter(t.Access).Policy.MailingList
}

// Suits refuses terms under which the owner's agent would lack posts or their bodies.
func Suits(terms target.Terms, own keys.Domain) error {
	switch {
	case !slices.Contains(terms.Homes(), own):
		return wire.Invalid.Errorf("a mailing list needs your own server, %s, among its group's homes", own)
	case !replication.HomesTakeBody(terms, tism.Strategy{}):
		return wire.Invalid.Errorf("a mailing list needs a strategy under which the home keeps every body: flood, keep or instant")
	}
	return nil
}

// Fit returns why one of the user's targets cannot be the list at an address, if it cannot.
func Fit(tx device.Tx, t replica.Held, address keys.Address) error {
	terms := tx.OwnCharter(t.Access).Policy.Terms
	switch was := terms.MailingList.Address; {
	case t.Descriptor.Unstored || t.Title.Usual() != (target.Rights{Post: true, Read: true}):
		return wire.Invalid.Errorf("only a target in which members post and read can be a mailing list; make one with `ums new group`")
	case terms.Phase != target.Open:
		return wire.Closed.Errorf("%q is closed, or is being rotated", t.Title.Name)
	case was != "" && was != address:
		return wire.Exists.Errorf("%q is the list %s; `ums list close` ends that", t.Title.Name, was)
	}
	return Suits(terms, tx.Self.Domain())
}

// Open makes a fit target a list, or changes its rules. It can be repeated.
func Open(ctx context.Context, d *device.Device, t replica.Held, address keys.Address, rules wire.ListRules) (wire.List, error) {
	if err := d.DoChores(ctx); err != nil {
		return wire.List{}, err
	}
	list, err := wire.OpenList.Call(ctx, d.Home, wire.ListOpening{Address: address, Target: t.ID, Rules: rules})
	if err != nil {
		return list, err
	}
	err = d.Update(func(tx device.Tx) error {
		err := Fit(tx, t, address)
		if err == nil && Of(tx, t) != list.MailingList {
			tx.Amend(t.Access, func(terms *target.Terms) { terms.MailingList = list.MailingList })
		}
		return err
	})
	if err == nil {
		err = entrust(ctx, d, t, list.MailingList)
	}
	return list, err
}

// Close ends a list, and plans the rotation that shuts the gateway out.
func Close(tx device.Tx, t replica.Held) error {
	if Of(tx, t).Address == "" && !rotation.UnderWay(tx, t.ID) {
		return NoList(t)
	}
	tx.Amend(t.Access, func(terms *target.Terms) { terms.MailingList = target.MailingList{} })
	return rotation.Begin(tx, t)
}

// NoList returns the error for a target that is none.
func NoList(t replica.Held) error {
	return wire.NotFound.Errorf("%q is no mailing list; `ums list open` makes it one", t.Title.Name)
}

// Entrust gives the gateway the secrets that it may lack, as after a rotation.
func Entrust(ctx context.Context, d *device.Device) error {
	type errand struct {
		replica.Held
		list target.MailingList
		head bool
	}
	due, err := device.Peek(d, func(tx device.Tx) (due []errand) {
		for _, head := range tx.Named() {
			if !head.Owns() || Of(tx, head).Address == "" {
				continue
			}
			// Links that came and went between two syncs may have had posts too.
			for _, t := range tx.Chain(head) {
				if given, _ := entrusted.Get(tx.DB, t.ID[:]); t.Owns() && Of(tx, t) == Of(tx, head) && given != Of(tx, t) && !tx.Destroyed(t.ID) {
					due = append(due, errand{t, Of(tx, t), t.ID == head.ID})
				}
			}
		}
		return due
	})
	for i := 0; i < len(due) && err == nil; i++ {
		e := due[i]
		if err = entrust(ctx, d, e.Held, e.list); err != nil && !device.CutOff(err) {
			if e.head {
				d.Warn(fmt.Errorf("the mailing list %s is out of action: %w; `ums list open` starts it again, and `ums list close` ends it", e.list.Address, err))
			}
			final := wire.Final(err)
			if err = nil; final {
				err = d.Apply(func(tx device.Tx) { entrusted.Put(tx.DB, e.ID[:], e.list) })
			}
		}
	}
	return err
}

func entrust(ctx context.Context, d *device.Device, t replica.Held, list target.MailingList) error {
	if err := d.DoChores(ctx); err != nil {
		return err
	}
	terms, err := wire.Postage.Call(ctx, d.Home, wire.Nothing{})
	if err != nil {
		return err
	}
	if terms.Gateway == nil {
		return wire.Unavailable.Errorf("%s sends no mail to the internet", d.Self.Domain())
	}
	kicked, err := device.Peek(d, func(tx device.Tx) []keys.Address {
		if chain := tx.Chain(t); len(chain) > 1 {
			return rotation.Kicked(tx, chain[len(chain)-2].ID)
		}
		return nil
	})
	if err != nil {
		return err
	}
	sealed, err := terms.Gateway.Descriptor.Readers.Seal(wire.ListKeysLabel, codec.Encode(target.Secrets{Post: t.Post, Read: t.Read}), t.ID[:])
	if err == nil {
		_, err = wire.Entrust.Call(ctx, d.Home, wire.ListKeys{Target: t.ID, Sealed: sealed, Kicked: kicked})
	}
	if err != nil {
		return err
	}
	return d.Apply(func(tx device.Tx) { entrusted.Put(tx.DB, t.ID[:], list) })
}
