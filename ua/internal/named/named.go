// Package named has the life of the targets that a user knows by name: making and
// finding them, their terms, invites and members, and leaving. Package ua documents
// what it promises.
package named

import (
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
	"example.org/ums/ua/internal/roster"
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

// Describe returns what the user is shown of a target.
func Describe(s device.Tx, t replica.Held) Target {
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
	described.OwnedBy = s.Present(title.Owner)
	return described
}

// Find looks a target up by its name. Two devices may have given the same
// name to different targets; the start of an ID then tells them apart.
func Find(s device.Tx, name string) (replica.Held, error) {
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

// FindOwned is Find for doing what only an owner may.
func FindOwned(s device.Tx, name, doing string) (replica.Held, error) {
	t, err := Find(s, name)
	if err == nil && !t.Owns() {
		err = fmt.Errorf("%s %q: %w", doing, t.Title.Name, target.ErrNotOwner)
	}
	return t, err
}

// freeName checks that a name can be given to a target.
func freeName(s device.Tx, text string) (string, error) {
	name, err := folder.Vacant(s, text)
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

func rosterOf(s device.Tx) roster.Tx { return roster.Tx{Tx: s} }
