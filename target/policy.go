package target

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// Listing says who may list a target.
type Listing uint8

const (
	// OwnerLists admits only the enrolled devices of the owner's account, so
	// that a revoked device is shut out although it knows the read secret.
	OwnerLists Listing = iota
	// ReadersList also admits whoever shows a [Grant].
	ReadersList
)

// Phase is where a target is in its life. It only moves forward.
type Phase uint8

// The phases. A closed target takes removals only; a destroyed one has no list.
const (
	Open Phase = iota
	Closed
	Destroyed
)

func (p Phase) String() string { return [...]string{"open", "closed", "destroyed"}[min(p, Destroyed)] }

// MaxMirrors bounds the homes of a target beyond the first.
const MaxMirrors = 15

// Terms are what an owner can change about a target.
type Terms struct {
	Version keys.Version `cbor:"0,keyasint"`
	Target  ID           `cbor:"1,keyasint"`
	// Serial counts the owner's changes.
	Serial  uint64        `cbor:"2,keyasint"`
	Home    keys.Domain   `cbor:"3,keyasint"`
	Mirrors []keys.Domain `cbor:"4,keyasint,omitempty"`
	// Quorum is how many homes must sign for a post.
	Quorum   int           `cbor:"5,keyasint"`
	Strategy tism.Strategy `cbor:"6,keyasint"`
	// MaxSize bounds a body. Zero leaves only the format's limit.
	MaxSize int64   `cbor:"7,keyasint,omitempty"`
	Listing Listing `cbor:"8,keyasint,omitempty"`
	Phase   Phase   `cbor:"9,keyasint,omitempty"`
	// Final is the [FinalHash] of a rotated target. A closed policy without
	// one freezes the homes while the owner gathers their lists.
	Final keys.Hash   `cbor:"10,keyasint,omitzero"`
	Title SealedTitle `cbor:"11,keyasint,omitempty"`
	// Audience says whether the owner's agent gives out invites.
	Audience Audience `cbor:"12,keyasint,omitempty"`
	// MailingList says whether the owner's gateway has the target's secrets.
	MailingList MailingList `cbor:"13,keyasint,omitzero"`
}

// Homes returns the home and its mirrors.
func (t Terms) Homes() []keys.Domain { return append([]keys.Domain{t.Home}, t.Mirrors...) }

// Check refuses terms that contradict themselves.
func (t Terms) Check() error {
	homes := t.Homes()
	for i, home := range homes[:min(len(homes), MaxMirrors+1)] {
		if err := home.Check(); err != nil {
			return err
		}
		if slices.Contains(homes[:i], home) {
			return fmt.Errorf("%s is named twice as a home", home)
		}
	}
	switch {
	case len(t.Mirrors) > MaxMirrors:
		return fmt.Errorf("%d mirrors; the limit is %d", len(t.Mirrors), MaxMirrors)
	case t.Quorum < 1 || t.Quorum > len(homes):
		return fmt.Errorf("a quorum of %d is not between 1 and the number of homes, %d", t.Quorum, len(homes))
	case t.MaxSize < 0 || t.Listing > ReadersList || t.Phase > Destroyed || t.Audience > Anyone:
		return errors.New("a policy with a value out of range")
	case t.Phase == Open && t.Final != keys.Hash{}:
		return errors.New("an open target with a final list")
	}
	return cmp.Or(t.Version.Check(), t.Strategy.Check(), t.Title.check(), t.MailingList.check())
}

// Policy is terms signed by the owner key.
type Policy struct {
	Terms     `cbor:"1,keyasint"`
	Signature keys.Signature `cbor:"2,keyasint"`
}

// Supersedes reports whether p wins over other: the later phase, so that closed
// is final, then the higher serial, then the higher hash. Replicas that have
// seen the same policies, in any order, therefore keep the same one.
func (p *Policy) Supersedes(other *Policy) bool {
	mine, theirs := p.hash(), other.hash()
	return cmp.Or(cmp.Compare(p.Phase, other.Phase), cmp.Compare(p.Serial, other.Serial), bytes.Compare(mine[:], theirs[:])) > 0
}

func (p *Policy) hash() keys.Hash { return keys.Sum("policy", codec.Encode(p.Terms)) }

// UnmarshalCBOR accepts only the one encoding of a policy that passes Check.
func (p *Policy) UnmarshalCBOR(data []byte) error {
	type plain Policy
	return codec.DecodeChecked(data, (*plain)(p), func() error { return p.Check() })
}

// Enact signs terms as the owner, and returns the charter that they make.
func (a *Access) Enact(terms Terms) (Charter, error) {
	if !a.Owns() {
		return Charter{}, ErrNotOwner
	}
	terms.Version, terms.Target = keys.Current, a.ID
	policy := Policy{terms, a.owner().Sign("policy", codec.Encode(terms))}
	return Charter{a.Descriptor, policy}, terms.Check()
}
