package ua

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/compose"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/folder"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
)

// Target is a target that the user knows by name. What is posted to it is filed
// in the folder of that name.
type Target struct {
	Name   string
	ID     target.ID
	Kind   target.Kind
	Home   keys.Domain
	Owner  bool
	Rights target.Rights
	// OwnedBy is whom its title names as its owner, which is the owner's own claim.
	OwnedBy keys.Address
	// Topic is what its owner says that it is about: one line, and a stranger's text.
	Topic string
	// Usual is what an invite gives unless told otherwise.
	Usual target.Rights
	// Media is the media type, or its first half, that every post carries, if any.
	Media string
	target.Lifetime
	// Expired says that the whole target has.
	Expired bool
	// Rotating says that it was closed for a successor, which the user does not have
	// yet, and Removed that they will not get it.
	Rotating, Removed bool
	// Terms are the latest that this device has seen, or nil for none yet.
	Terms *target.Terms
	// MailingList is the address of the list that it is, if any. The gateway of that
	// domain can then read it, and its posts go to subscribers by ordinary mail.
	MailingList keys.Address
	// Messages counts those in its folder.
	Messages int
}

// TargetOptions are where a new target departs from its kind.
type TargetOptions = target.Options

// NewTarget makes a target of the user's own. It works offline; the agent hears
// of it with the next Flush.
func (a *Agent) NewTarget(kind target.Kind, name string, options TargetOptions) (Target, error) {
	design, err := kind.Design(a.self.Domain(), options, a.self.Now())
	if err != nil {
		return Target{}, err
	}
	if options.Audience != target.Invitees {
		if err := wire.CheckOpenName(replica.Fold(name)); err != nil {
			return Target{}, err
		}
	}
	var made Target
	err = a.updateFull(func(s session) error {
		t, err := s.found(name, design)
		if err == nil {
			made = s.describeTarget(t)
		}
		return err
	})
	return made, err
}

// found makes a target from a design, with new keys.
func (s session) found(name string, d target.Design) (_ replica.Held, err error) {
	if d.Title.Name, err = s.freeName(name); err != nil {
		return replica.Held{}, err
	}
	d.Title.Owner = s.Self.Address()
	t := replica.Held{Access: target.New(keys.NewSecret(), d.Lifetime), Home: d.Terms.Home, Title: d.Title}
	if d.Terms.Title, err = t.SealTitle(d.Title); err == nil {
		s.Found(t, d.Terms)
	}
	return t, err
}

// Targets returns the user's named targets, by name.
func (a *Agent) Targets() ([]Target, error) {
	return viewFull(a, func(s session) (all []Target, _ error) {
		for _, t := range s.Named() {
			all = append(all, s.describeTarget(t))
		}
		return all, nil
	})
}

// Target returns one target, with the terms that its home has now. If the home
// cannot be asked, it warns and gives those last seen.
func (a *Agent) Target(ctx context.Context, name string) (Target, error) {
	t, err := viewFull(a, func(s session) (replica.Held, error) { return s.findTarget(name) })
	if err != nil {
		return Target{}, err
	}
	if place, err := peek(a, func(s session) wire.Place { return s.Place(t.ID, t.Home) }); err == nil && !t.Owns() {
		if _, err := a.device.Describe(ctx, place); err != nil {
			a.device.Warn(device.StaleError(t, err))
		}
	}
	return peek(a, func(s session) Target { return s.describeTarget(t) })
}

// CloseTarget makes one of the user's targets refuse all further posts, for
// good. What it has stays.
func (a *Agent) CloseTarget(name string) error {
	return a.updateFull(func(s session) error {
		t, err := s.findOwned(name, "closing")
		if err == nil {
			s.Close(t.Access)
		}
		return err
	})
}

// findOwned is findTarget for doing what only an owner may.
func (s session) findOwned(name, doing string) (replica.Held, error) {
	t, err := s.findTarget(name)
	if err == nil && !t.Owns() {
		err = fmt.Errorf("%s %q: %w", doing, t.Title.Name, target.ErrNotOwner)
	}
	return t, err
}

func (s session) describeTarget(t replica.Held) Target {
	described := Target{
		Name: t.Title.Name, ID: t.ID, Kind: t.Title.Kind, Owner: t.Owns(), Rights: t.Rights(),
		Usual: t.Title.Usual(), Media: t.Title.Carries(), Lifetime: t.Descriptor.Lifetime, Messages: s.Count(shelf.IDOf(t.Title.Name)),
	}
	if charter, ok := s.Charter(t.ID); ok {
		described.Terms = &charter.Policy.Terms
	} else if t.Owns() {
		described.Terms = new(s.OwnCharter(t.Access).Policy.Terms)
	}
	if described.Terms != nil {
		described.MailingList = described.Terms.MailingList.Address
	}
	described.Home, described.Expired = s.Place(t.ID, t.Home).Home, t.Descriptor.Expires.Passed(s.Now)
	title := s.PresentTitle(t)
	described.Topic, described.Rotating, described.Removed = title.Topic, title.Rotating, s.Dismissed(t.ID)
	described.OwnedBy = title.Owner
	return described
}

// findTarget finds a target by its name. Two devices may have given the same
// name to different targets; the start of an ID then tells them apart.
func (s session) findTarget(name string) (replica.Held, error) {
	const shortID = 10
	found := slices.DeleteFunc(s.Named(), func(t replica.Held) bool {
		return replica.Fold(t.Title.Name) != replica.Fold(name) && (len(name) < shortID || !strings.HasPrefix(t.ID.String(), name))
	})
	switch len(found) {
	case 0:
		return replica.Held{}, wire.NotFound.Errorf("you have no target %.80q; `ums targets` lists yours", name)
	case 1:
		return found[0], nil
	}
	return replica.Held{}, fmt.Errorf("two targets are called %q; name one by its id, %.10s or %.10s", name, found[0].ID, found[1].ID)
}

// freeName checks that a name can be given to a target.
func (s session) freeName(text string) (string, error) {
	name, err := folder.Vacant(s.Tx, text)
	if err != nil {
		return "", err
	}
	if !compose.CanBeName(text) {
		return "", fmt.Errorf("%q could be taken for an address or a link; choose a name without @", text)
	}
	if renamed, taken := s.Folder(shelf.IDOf(text)); taken {
		return "", wire.Exists.Errorf("your folder %q was first called %q; choose another name", renamed.Name, name)
	}
	return name, nil
}
