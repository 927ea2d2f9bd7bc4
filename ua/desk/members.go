package desk

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"example.org/ums/internal/linktext"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// NewRoom makes a private room.
func (d *Desk) NewRoom(_ context.Context, name string) (Place, error) {
	t, err := d.NewTarget(target.Room, name, ua.TargetOptions{})
	return Place{Shared, t.Name}, err
}

// FindInvite returns the invite in some text, or that of the open target with a name.
func (d *Desk) FindInvite(ctx context.Context, inviteOrName string) (target.Invite, error) {
	if link, found := linktext.Extract(linktext.Invite, inviteOrName); found {
		return target.ParseInvite(link)
	}
	// What may be a mangled link is a secret, and goes to no server.
	name, _, _ := strings.Cut(inviteOrName, "@")
	if _, isLink := linktext.KindOf(name); isLink || strings.HasPrefix(name, string(linktext.Invite)) || len(name) > wire.MaxOpenName {
		return target.ParseInvite(inviteOrName)
	}
	return d.OpenInvite(ctx, inviteOrName)
}

// Join takes up an invite, or joins the open target with a name.
func (d *Desk) Join(ctx context.Context, inviteOrName string) (Place, error) {
	invite, err := d.FindInvite(ctx, inviteOrName)
	if err != nil {
		return Place{}, err
	}
	return d.enter(ctx, invite, "")
}

// JoinBy takes up the invite in a message, by a name of the user's own unless that is empty.
func (d *Desk) JoinBy(ctx context.Context, id tism.ID, name string) (Place, error) {
	invite, err := d.InviteIn(ctx, id)
	if err != nil {
		return Place{}, err
	}
	return d.enter(ctx, invite, name)
}

func (d *Desk) enter(ctx context.Context, invite target.Invite, name string) (Place, error) {
	t, err := d.Accept(ctx, invite, name)
	if err != nil {
		return Place{}, err
	}
	return d.Locate(ctx, t.Name)
}

// InviteTo mails an invite to each of some people.
func (d *Desk) InviteTo(ctx context.Context, place Place, people string) error {
	typed, err := d.Typed(people)
	if err != nil {
		return err
	}
	sent, err := d.SendInvite(ctx, place.Name, target.Rights{}, typed...)
	return cmp.Or(err, sent.Err())
}

// maxRoomsAsked bounds the rooms in which a person is looked for.
const maxRoomsAsked = 5

// Present returns who is online in a target. A person is seen only in a room that
// they share with the user.
func (d *Desk) Present(ctx context.Context, place Place) ([]ua.Attendee, error) {
	if place.Kind == Shared {
		present, err := d.Agent.Present(ctx, place.Name)
		if errors.Is(err, wire.Unsupported) {
			err = nil
		}
		return present, err
	}
	targets, err := d.Targets()
	asked := 0
	for _, t := range targets {
		if t.Kind != target.Room || asked == maxRoomsAsked {
			continue
		}
		if members, _ := d.Members(t.Name); !slices.ContainsFunc(members, func(m ua.Member) bool { return string(m.Address) == place.Name }) {
			continue
		}
		asked++
		present, _ := d.Agent.Present(ctx, t.Name) // Another room may know.
		if present = slices.DeleteFunc(present, func(a ua.Attendee) bool { return string(a.Address) != place.Name }); len(present) > 0 {
			return present, nil
		}
	}
	return nil, err
}

// Member is someone who is in a target, or is online there.
type Member struct {
	ua.Member
	Online bool
	Away   string
}

// Who returns a target's members, first those who are online.
func (d *Desk) Who(ctx context.Context, place Place) (all []Member, _ error) {
	members, err := d.Members(place.Name)
	if err != nil {
		return nil, err
	}
	present, err := d.Present(ctx, place)
	if errors.Is(err, ua.ErrOffline) {
		err = nil
	}
	for _, a := range present {
		online := Member{ua.Member{Address: a.Address, Trust: a.Trust}, true, a.Away}
		if at := slices.IndexFunc(members, func(m ua.Member) bool { return m.Address == a.Address && m.Trust == a.Trust }); at >= 0 {
			online.Member, members = members[at], slices.Delete(slices.Clone(members), at, at+1)
		}
		all = append(all, online)
	}
	for _, m := range members {
		all = append(all, Member{Member: m})
	}
	return all, err
}
