package target

import (
	"errors"
	"fmt"
	"strings"

	"example.org/ums/internal/linktext"
	"example.org/ums/keys"
)

// Rights are what an invite lets its holder do.
type Rights struct {
	Post bool `cbor:"1,keyasint,omitempty"`
	Read bool `cbor:"2,keyasint,omitempty"`
}

func (r Rights) String() string {
	switch r {
	case Rights{Post: true, Read: true}:
		return "post and read"
	case Rights{Post: true}:
		return "post"
	case Rights{Read: true}:
		return "read"
	}
	return "none"
}

// Within returns those of the rights that are among others too.
func (r Rights) Within(others Rights) Rights {
	return Rights{Post: r.Post && others.Post, Read: r.Read && others.Read}
}

// Rights returns what the secrets allow.
func (s Secrets) Rights() Rights { return Rights{Post: s.Posts(), Read: s.Reads()} }

// Invite says where a target is, and gives rights in it.
type Invite struct {
	Version keys.Version `cbor:"0,keyasint"`
	Target  ID           `cbor:"1,keyasint"`
	Home    keys.Domain  `cbor:"2,keyasint"`
	Post    keys.Secret  `cbor:"3,keyasint,omitzero"`
	Read    keys.Secret  `cbor:"4,keyasint,omitzero"`
	// Mirrors are where to ask if the home does not answer.
	Mirrors Domains `cbor:"5,keyasint,omitempty"`
}

// Domains is a list with single spaces between, so that invites stay comparable.
type Domains string

// JoinDomains reverses List.
func JoinDomains(list []keys.Domain) Domains {
	words := make([]string, len(list))
	for i, domain := range list {
		words[i] = string(domain)
	}
	return Domains(strings.Join(words, " "))
}

// List returns the domains.
func (d Domains) List() (list []keys.Domain) {
	for word := range strings.FieldsSeq(string(d)) {
		list = append(list, keys.Domain(word))
	}
	return list
}

func (d Domains) check() error {
	list := d.List()
	if len(list) > MaxMirrors || JoinDomains(list) != d {
		return fmt.Errorf("mirrors must be up to %d domains, with single spaces between", MaxMirrors)
	}
	for _, domain := range list {
		if err := domain.Check(); err != nil {
			return err
		}
	}
	return nil
}

// Invite passes on some of the holder's rights.
func (a *Access) Invite(home keys.Domain, rights Rights) (Invite, error) {
	invite := Invite{Version: keys.Current, Target: a.ID, Home: home}
	if rights.Post {
		if invite.Post = a.Post; !a.Posts() {
			return Invite{}, ErrNotPoster
		}
	}
	if rights.Read {
		if invite.Read = a.Read; !a.Reads() {
			return Invite{}, ErrNotReader
		}
	}
	return invite, invite.Check()
}

// ParseInvite reads the form that Link writes.
func ParseInvite(text string) (Invite, error) {
	var invite Invite
	if err := linktext.Parse(linktext.Invite, text, &invite); err != nil {
		return Invite{}, err
	}
	return invite, invite.Check()
}

// Link spells the invite for a person to pass on. It is a secret.
func (i Invite) Link() string { return linktext.Format(linktext.Invite, i) }

// Secrets returns the secrets in the invite.
func (i Invite) Secrets() Secrets { return Secrets{Post: i.Post, Read: i.Read} }

// Check refuses an invite that leads nowhere or gives nothing.
func (i Invite) Check() error {
	if err := errors.Join(i.Version.Check(), i.Home.Check(), i.Mirrors.check()); err != nil {
		return fmt.Errorf("invite: %w", err)
	}
	if i.Secrets() == (Secrets{}) {
		return errors.New("an invite must give the right to post or to read")
	}
	return nil
}

// Route is an invite with its target's descriptor: all that posting takes, even
// while the target's home is out of reach.
type Route struct {
	Invite     Invite     `cbor:"1,keyasint"`
	Descriptor Descriptor `cbor:"2,keyasint"`
}

// Route returns the way to post to the target, which gives no other right.
func (a *Access) Route(home keys.Domain) (Route, error) {
	invite, err := a.Invite(home, Rights{Post: true})
	return Route{invite, a.Descriptor}, err
}

// Unlock checks that the invite and the descriptor belong together.
func (r Route) Unlock() (*Access, error) {
	if err := r.Invite.Check(); err != nil {
		return nil, err
	}
	if r.Descriptor.ID() != r.Invite.Target {
		return nil, mismatch("the descriptor is not that of the invite's target")
	}
	return Unlock(r.Descriptor, r.Invite.Secrets())
}
