package replica

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/ua/internal/state"
)

const (
	places  state.Table[place]        = "target" // target
	secrets state.Table[keys.Secret]  = "secret" // target; column: which
	titles  state.Table[target.Title] = "title"  // target
)

// Held is a target of which the user has secrets.
type Held struct {
	*target.Access
	Home keys.Domain
	// Contact is set for the mailbox that the user has given to one person.
	Contact keys.Address
	// Title is set for a target that the user knows by name.
	Title target.Title
}

// Shared reports whether the target is one that its members are meant to read.
func (t Held) Shared() bool { return t.Title.Usual().Read }

// place is what the state log has of a held target, besides secrets and title.
type place struct {
	Descriptor target.Descriptor `cbor:"1,keyasint"`
	Home       keys.Domain       `cbor:"2,keyasint"`
	Contact    keys.Address      `cbor:"3,keyasint,omitempty"`
	// First is the policy that a target of the user's own began with.
	First *target.Policy `cbor:"4,keyasint,omitempty"`
}

// columns names each secret in the state log. They are fields of their own, and
// never replaced, so that no device's write can lose another's key.
func columns(s *target.Secrets) map[string]*keys.Secret {
	return map[string]*keys.Secret{"owner": &s.Owner, "post": &s.Post, "read": &s.Read}
}

// Hold logs someone else's target, or more of its secrets than the user had.
func (tx *Tx) Hold(t Held) { tx.hold(t, nil) }

// Found makes a target of the user's own. Its keys are logged before the agent
// hears of it.
func (tx *Tx) Found(t Held, terms target.Terms) {
	charter, err := t.Enact(terms)
	if tx.Fail(err); err == nil {
		tx.hold(t, &charter.Policy)
		tx.enact(charter)
	}
}

func (tx *Tx) hold(t Held, first *target.Policy) {
	row := state.Row(t.ID[:])
	places.Init(tx.State, row, place{t.Descriptor, t.Home, t.Contact, first})
	for column, secret := range columns(&t.Secrets) {
		if !secret.IsZero() {
			secrets.Init(tx.State, state.Key{Row: t.ID[:], Column: column}, *secret)
		}
	}
	if t.Title.Name != "" {
		titles.Init(tx.State, row, t.Title)
	}
}

// Held returns a target, with all the secrets that the user has of it.
func (tx *Tx) Held(id target.ID) (Held, bool) {
	self := tx.Self
	for _, first := range slices.Concat([]*target.Access{self.Own, self.Inbox, self.StateLog}, self.Former.Own, self.Former.Inboxes) {
		if first != nil && first.ID == id {
			return Held{Access: first, Home: self.Domain()}, true
		}
	}
	p, ok := places.Get(tx.State, state.Row(id[:]))
	if !ok {
		return Held{}, false
	}
	have := tx.SecretsOf(id)
	if !have.Owner.IsZero() {
		if _, given := wills.Get(tx.State, state.Row(id[:])); given {
			have.Owner = keys.Secret{}
		}
	}
	access, err := self.Unlock(id, p.Descriptor, have)
	title, _ := titles.Get(tx.State, state.Row(id[:]))
	if !have.Owner.IsZero() {
		p.Home = self.homeOf(p.Home)
	}
	return Held{access, p.Home, p.Contact, title}, err == nil
}

// owned returns all of the user's own targets but the state log.
func (tx *Tx) owned() []*target.Access {
	if tx.Self.SendOnly() {
		return nil
	}
	owned := slices.Concat([]*target.Access{tx.Self.Own, tx.Self.Inbox}, tx.Self.Former.Own, tx.Self.Former.Inboxes)
	for key := range places.All(tx.State) {
		if t, ok := tx.Held(target.ID(key.Row)); ok && t.Owns() {
			owned = append(owned, t.Access)
		}
	}
	return owned
}

// Links returns the targets that have names, in order of those, with every link
// of their chains.
func (tx *Tx) Links() []Held {
	var all []Held
	for key := range titles.All(tx.State) {
		if t, ok := tx.Held(target.ID(key.Row)); ok && !tx.HasLeft(t.ID) {
			all = append(all, t)
		}
	}
	slices.SortFunc(all, func(a, b Held) int {
		return cmp.Or(cmp.Compare(Fold(a.Title.Name), Fold(b.Title.Name)), slices.Compare(a.ID[:], b.ID[:]))
	})
	return all
}

// Fold returns the form in which the names of targets, folders and flags are compared.
func Fold[T ~string](name T) string {
	return cases.Fold().String(norm.NFC.String(strings.TrimSpace(string(name))))
}
