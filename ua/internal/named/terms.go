package named

import (
	"fmt"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/mailinglist"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/rotation"
)

// New makes a target of the user's own.
func New(d *device.Device, kind target.Kind, name string, options target.Options) (Target, error) {
	design, err := kind.Design(d.Self.Domain(), options, d.Self.Now())
	if err != nil {
		return Target{}, err
	}
	if options.Audience != target.Invitees {
		if err := wire.CheckOpenName(replica.Fold(name)); err != nil {
			return Target{}, err
		}
	}
	var made Target
	err = d.UpdateFull(func(s device.Tx) error {
		t, err := found(s, name, design)
		if err == nil {
			made = Describe(s, t)
		}
		return err
	})
	return made, err
}

// found makes a target from a design, with new keys.
func found(s device.Tx, name string, d target.Design) (_ replica.Held, err error) {
	if d.Title.Name, err = freeName(s, name); err != nil {
		return replica.Held{}, err
	}
	d.Title.Owner = s.Self.Address()
	t := replica.Held{Access: target.New(keys.NewSecret(), d.Lifetime), Home: d.Terms.Home, Title: d.Title}
	if d.Terms.Title, err = t.SealTitle(d.Title); err == nil {
		s.Found(t, d.Terms)
	}
	return t, err
}

// Set changes the terms of one of the user's targets.
func Set(d *device.Device, name string, change target.Change) (changed Target, _ error) {
	err := d.UpdateFull(func(s device.Tx) error {
		t, err := FindOwned(s, name, "changing")
		if err != nil {
			return err
		}
		// A rotation may be waiting for a home that is gone, and so its terms can still change.
		now := s.OwnCharter(t.Access).Policy.Terms
		if now.Phase == target.Closed && now.Final == (keys.Hash{}) && rotation.UnderWay(s, t.ID) {
			now.Phase = target.Open
		}
		next, err := change.Apply(now, t.Descriptor.Lifetime)
		if err == nil && next.MailingList.Address != "" {
			err = mailinglist.Suits(next, s.Self.Domain())
		}
		if err != nil {
			return fmt.Errorf("changing %q: %w", t.Title.Name, err)
		}
		s.Amend(t.Access, func(terms *target.Terms) {
			next.Serial, next.Phase = terms.Serial, terms.Phase
			*terms = next
		})
		changed = Describe(s, t)
		return nil
	})
	return changed, err
}
