package alias

import (
	"cmp"
	"fmt"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The bounds on one alias.
const (
	MaxLegs   = 32
	MaxStages = 4
)

// Leg is an address, which may be another alias, or else an invite to post to a target.
type Leg struct {
	Address keys.Address  `cbor:"1,keyasint,omitempty"`
	Invite  target.Invite `cbor:"2,keyasint,omitzero"`
}

func (l Leg) unsound() bool {
	if l.Address != "" {
		return l.Address.Check() != nil || l.Invite != target.Invite{}
	}
	return l.Invite.Check() != nil || l.Invite.Post.IsZero() || !l.Invite.Read.IsZero()
}

// Course is where a message goes next: to all of some legs, or to any one.
type Course struct {
	Legs []Leg `cbor:"1,keyasint,omitempty"`
	Any  bool  `cbor:"2,keyasint,omitempty"`
	// Stage is set if the one leg is a service, and is the stage that it can open, from 1.
	Stage int `cbor:"3,keyasint,omitempty"`
}

// Check holds a course to its form and its bounds.
func (c Course) Check() error {
	switch {
	case len(c.Legs) > MaxLegs:
		return fmt.Errorf("%w alias: it has over %d legs", codec.ErrMalformed, MaxLegs)
	case slices.ContainsFunc(c.Legs, Leg.unsound):
		return fmt.Errorf("%w alias: a leg is neither an address nor an invite to post", codec.ErrMalformed)
	case c.Stage < 0 || c.Stage > MaxStages || c.Stage > 0 && (c.Any || len(c.Legs) != 1):
		return fmt.Errorf("%w alias: a stage has one service", codec.ErrMalformed)
	}
	return nil
}

// Stage is what a service, and nobody else, learns of a stack.
type Stage struct {
	Next Course `cbor:"1,keyasint"`
	// After is the root key of the service before it, from whom alone it takes messages.
	After keys.Public `cbor:"2,keyasint,omitzero"`
}

// Seal returns a stage of an alias as only one service can read it.
func (s Stage) Seal(alias keys.Address, service keys.Recipient) ([]byte, error) {
	return service.Seal("alias stage", codec.Encode(s), []byte(alias))
}

// Direction is what an owner signs.
type Direction struct {
	Version keys.Version  `cbor:"0,keyasint"`
	Address keys.Address  `cbor:"1,keyasint"`
	Owner   keys.Identity `cbor:"2,keyasint"`
	// Serial is when it was made, and later than that of the version before.
	Serial tism.Time `cbor:"3,keyasint"`
	// Course has no legs if the owner has removed the alias.
	Course Course `cbor:"4,keyasint"`
	// Stages are sealed to the services of a stack, and Memo, which has them all, to the owner.
	Stages [][]byte `cbor:"5,keyasint,omitempty"`
	Memo   []byte   `cbor:"6,keyasint,omitempty"`
}

// Removed reports whether it leads nowhere.
func (d Direction) Removed() bool { return len(d.Course.Legs) == 0 }

// Open reads the stage with a number, if it is sealed to a key.
func (d Direction) Open(stage int, service keys.Opener) (s Stage, _ error) {
	if stage < 1 || stage > len(d.Stages) {
		return s, keys.ErrOpen
	}
	plain, err := service.Open("alias stage", d.Stages[stage-1], []byte(d.Address))
	if err == nil {
		err = codec.Decode(plain, &s)
	}
	if next := s.Next; err == nil && (len(next.Legs) == 0 || next.Stage != 0 && next.Stage != stage+1) {
		err = fmt.Errorf("%w alias: a stage does not lead on", codec.ErrMalformed)
	}
	return s, cmp.Or(err, s.Next.Check())
}

// Pointing is a direction with its owner's signature.
type Pointing struct {
	Direction `cbor:"1,keyasint"`
	Signature keys.Signature `cbor:"2,keyasint"`
}

// Sign makes a pointing, with the owner's signing key.
func (d Direction) Sign(owner keys.Signer) Pointing {
	d.Version = keys.Current
	return Pointing{d, owner.Sign("alias", codec.Encode(d))}
}

// Verify checks its form and its owner's signatures.
func (p Pointing) Verify() error {
	if p.Address.Check() != nil || !p.Serial.Valid() || len(p.Stages) > MaxStages || p.Course.Stage != min(len(p.Stages), 1) {
		return fmt.Errorf("%w alias: a wrong address, serial or number of stages", codec.ErrMalformed)
	}
	return cmp.Or(p.Version.Check(), p.Course.Check(), p.Owner.Verify(), p.Owner.Signing.Verify("alias", codec.Encode(p.Direction), p.Signature))
}
