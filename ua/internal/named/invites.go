package named

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/history"
	"example.org/ums/ua/internal/replica"
)

// Invite returns an invite to a target, which the agent then has.
func Invite(ctx context.Context, d *device.Device, name string, rights target.Rights) (target.Invite, error) {
	var invite target.Invite
	err := d.UpdateFull(func(s device.Tx) error {
		t, err := Find(s, name)
		if err != nil {
			return err
		}
		place, given := s.Place(t.ID, t.Home), cmp.Or(rights, t.Title.Usual().Within(t.Rights()), t.Rights())
		if charter, _ := s.Charter(t.ID); charter.Policy.Phase != target.Open {
			switch {
			case s.PresentTitle(t).Rotating:
				return wire.Closed.Errorf("%q is getting new keys, and an invite made now would be void", t.Title.Name)
			case rights.Post || !given.Read:
				return wire.Closed.Errorf("%q is closed, so nobody can post to it", t.Title.Name)
			}
			given.Post = false
		}
		invite, err = t.Invite(place.Home, given)
		if invite.Mirrors = target.JoinDomains(place.Mirrors); err != nil || !t.Owns() || !given.Read {
			return err
		}
		for _, link := range s.Chain(t) {
			if link.Owns() && s.OwnCharter(link.Access).Policy.Listing != target.ReadersList {
				s.Amend(link.Access, func(terms *target.Terms) { terms.Listing = target.ReadersList })
			}
		}
		rosterOf(s).Announce(t)
		return nil
	})
	if err != nil {
		return target.Invite{}, err
	}
	// An invite must not get to anyone before its target gets to the agent.
	return invite, d.DoChores(ctx)
}

// unlock returns what an invite gives, if that is of any use.
func unlock(d *device.Device, invite target.Invite, charter target.Charter) (*target.Access, error) {
	access, err := target.Unlock(charter.Descriptor, invite.Secrets())
	if err != nil {
		return nil, fmt.Errorf("the invite does not fit its target: %w", err)
	}
	if charter.Alive(d.Self.Now()) != nil || charter.Policy.Phase != target.Open && !access.Reads() {
		return nil, wire.Closed.Errorf("the invite's target is closed")
	}
	return access, nil
}

// Preview describes an invite's target, and keeps nothing.
func Preview(ctx context.Context, d *device.Device, invite target.Invite) (_ Target, joined bool, _ error) {
	charter, err := d.FetchCharter(ctx, replica.InvitedTo(invite))
	if err != nil {
		return Target{}, false, err
	}
	access, err := unlock(d, invite, charter)
	if err != nil {
		return Target{}, false, err
	}
	title, _ := access.OpenTitle(charter.Policy.Title) // The user can name one that has no title.
	t := Target{
		Name: title.Name, ID: access.ID, Kind: title.Kind, Home: charter.Policy.Home, Rights: access.Rights(),
		OwnedBy: title.Owner, Topic: title.Topic, Usual: title.Usual(), Media: title.Carries(), Lifetime: charter.Descriptor.Lifetime,
		Rotating: title.Rotating, Terms: &charter.Policy.Terms, MailingList: charter.Policy.MailingList.Address,
	}
	own, err := device.Peek(d, func(s device.Tx) string {
		if had, known := s.Held(t.ID); known && !s.HasLeft(t.ID) {
			return had.Title.Name
		}
		return ""
	})
	t.Name = cmp.Or(own, t.Name)
	return t, own != "", err
}

// Accept takes up an invite.
func Accept(ctx context.Context, d *device.Device, invite target.Invite, name string) (Target, error) {
	charter, err := d.Describe(ctx, replica.InvitedTo(invite))
	if err != nil {
		return Target{}, err
	}
	access, err := unlock(d, invite, charter)
	if err != nil {
		return Target{}, err
	}
	lineage, _ := history.Trace(ctx, d, access, charter) // Each sync tries for the rest, and warns.
	var t replica.Held
	err = d.UpdateFull(func(s device.Tx) (err error) {
		t, err = join(s, lineage, name)
		return err
	})
	if err == nil {
		err = d.Flush(ctx)
	}
	if err == nil && t.Reads() && !t.Owns() {
		err = d.Follow(ctx, t, append([]keys.Domain{invite.Home}, invite.Mirrors.List()...)...)
	}
	if err != nil {
		return Target{}, err
	}
	return device.Peek(d, func(s device.Tx) Target { return Describe(s, t) })
}

func join(s device.Tx, lineage history.Lineage, name string) (replica.Held, error) {
	charter := lineage[0].Charter
	t := replica.Held{Access: lineage[0].Access, Home: charter.Policy.Home}
	back := s.HasLeft(t.ID)
	had, known := s.Held(t.ID)
	if earlier, in := lineage.Known(s); !known && in && !s.Replaced(earlier.ID) {
		had, known, t.Title = earlier, true, earlier.Title
	}
	theirs, _ := t.OpenTitle(charter.Policy.Title) // The user can name one that has no title.
	switch {
	case (!known || back) && theirs.Rotating && charter.Policy.Audience != target.Anyone, back && s.Replaced(t.ID):
		return t, wire.Closed.Errorf("this invite is from before the target was rotated; ask for a new one")
	case !known && name == "" && rosterOf(s).Rejoin(t, charter):
	case !known, back:
		free, err := freeName(s, cmp.Or(name, theirs.Name))
		if err != nil {
			return t, fmt.Errorf("%w, with --as", err)
		}
		t.Title = theirs
		t.Title.Name = free
	case had.Title.Name == "":
		return t, errors.New("this invite leads to your own inbox")
	case name != "" && replica.Fold(name) != replica.Fold(had.Title.Name):
		return t, wire.Exists.Errorf("you know this target as %q already; accept it without --as", had.Title.Name)
	}
	if s.Hold(t); back {
		s.Return(t)
	}
	s.LogHomes(charter)
	lineage.Adopt(s)
	t, _ = s.Held(t.ID)
	rosterOf(s).Announce(t)
	return t, nil
}
