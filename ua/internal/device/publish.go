package device

import (
	"context"
	"fmt"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/replica"
)

// Publish hands the agent the invites of the user's open targets. This is no
// chore, because a name that is taken must not hold up mail: it warns of a
// refusal, and tries again the next time.
func (d *Device) Publish(ctx context.Context) error {
	if d.Self.SendOnly() {
		return nil
	}
	due, err := Peek(d, Tx.Unpublished)
	if err == nil && len(due) > 0 {
		err = d.DoChores(ctx)
	}
	for i := 0; i < len(due) && err == nil; i++ {
		if _, err = wire.Publish.Call(ctx, d.Home, due[i]); err == nil {
			err = d.Apply(func(s Tx) { s.Published(due[i].Target) })
		} else if !CutOff(err) {
			d.Warn(fmt.Errorf("nobody can join %q by name: %w; invite them, or destroy it and choose another name", due[i].Name, err))
			err = nil
		}
	}
	return err
}

// Offer is an open target, as it would be held if its invite were accepted.
type Offer struct {
	Invite target.Invite
	replica.Held
}

// Seek returns the invite of an open target. It takes the agent's word for no
// more than which target has the name: the owner must have signed that it is
// open, and that it is called so.
func (d *Device) Seek(ctx context.Context, name string, domain keys.Domain) (target.Invite, error) {
	offer, err := d.seek(ctx, name, domain, d.Describe)
	return offer.Invite, err
}

// Survey is Seek for a colleague's target that the user may never join. It keeps nothing.
func (d *Device) Survey(ctx context.Context, name string) (Offer, error) {
	return d.seek(ctx, name, d.Self.Domain(), d.FetchCharter)
}

func (d *Device) seek(ctx context.Context, name string, domain keys.Domain, describe func(context.Context, wire.Place) (target.Charter, error)) (Offer, error) {
	name = replica.Fold(name)
	if err := wire.CheckOpenName(name); err != nil {
		return Offer{}, err
	}
	invite, err := wire.Seek.Call(ctx, d.Home, wire.OpenName{Name: name, Domain: domain})
	if err != nil {
		return Offer{}, err
	}
	unfit := wire.Invalid.Errorf("%s gave an invite that is not to an open target called %q", domain, name)
	if invite.Check() != nil {
		return Offer{}, unfit
	}
	charter, err := describe(ctx, replica.InvitedTo(invite))
	if err != nil {
		return Offer{}, err
	}
	access, err := target.Unlock(charter.Descriptor, invite.Secrets())
	if err != nil {
		return Offer{}, unfit
	}
	title, err := access.OpenTitle(charter.Policy.Title)
	if err != nil || replica.Fold(title.Name) != name || charter.Policy.Audience == target.Invitees {
		return Offer{}, unfit
	}
	return Offer{invite, replica.Held{Access: access, Home: charter.Policy.Home, Title: title}}, nil
}
