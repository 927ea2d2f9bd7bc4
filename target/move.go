package target

import (
	"cmp"
	"fmt"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// MaxMoves bounds how often one account moves.
const MaxMoves = 100

// Abode is an account's address, and the key of the agent that has it.
type Abode struct {
	Address keys.Address `cbor:"1,keyasint"`
	Agent   keys.Public  `cbor:"2,keyasint"`
}

// Relocation says that a person has taken their account to another agent.
type Relocation struct {
	Version  keys.Version  `cbor:"0,keyasint"`
	From     Abode         `cbor:"1,keyasint"`
	To       Abode         `cbor:"2,keyasint"`
	Identity keys.Identity `cbor:"3,keyasint"`
	// Serial counts the account's moves, from 1.
	Serial int       `cbor:"4,keyasint"`
	Time   tism.Time `cbor:"5,keyasint"`
	// ByRoot says that the root key signs, and not the identity's signing key.
	ByRoot bool `cbor:"6,keyasint,omitempty"`
}

// MoveNotice is a signed move. A revoked device still has the signing key, so that
// counts only with the old agent's consent, which it gives to enrolled devices
// alone. The root key needs none.
type MoveNotice struct {
	Relocation `cbor:"1,keyasint"`
	Signature  keys.Signature `cbor:"2,keyasint"`
	Consent    keys.Signature `cbor:"3,keyasint,omitzero"`
}

// Sign makes the notice of a move, with the root key or the signing key.
func (m Relocation) Sign(signer keys.Signer) MoveNotice {
	m.Version, m.ByRoot = keys.Current, signer.Public() == m.Identity.Root
	return MoveNotice{Relocation: m, Signature: signer.Sign("move", codec.Encode(m))}
}

// Countersign returns the notice with the old agent's consent.
func (n MoveNotice) Countersign(agent keys.Signer) MoveNotice {
	n.Consent = agent.Sign("move consent", codec.Encode(n.Relocation))
	return n
}

// VerifyWish checks the person's part of a notice, which alone moves nothing.
func (n MoveNotice) VerifyWish() error {
	if err := cmp.Or(n.Version.Check(), n.From.Address.Check(), n.To.Address.Check(), n.To.Agent.Check()); err != nil {
		return fmt.Errorf("%w move notice: %w", codec.ErrMalformed, err)
	}
	if n.Serial < 1 || n.Serial > MaxMoves || !n.Time.Valid() || n.From.Address.Domain() == n.To.Address.Domain() {
		return fmt.Errorf("%w move notice: a wrong serial or time, or a move within one domain", codec.ErrMalformed)
	}
	signer := n.Identity.Signing
	if n.ByRoot {
		signer = n.Identity.Root
	}
	return cmp.Or(n.Identity.Verify(), signer.Verify("move", codec.Encode(n.Relocation), n.Signature))
}

// Verify checks every signature that a notice needs. It remains for the reader to
// decide that the root key is that of From and, unless it is ByRoot, that the agent's
// key speaks for From's domain and the identity has not been replaced.
func (n MoveNotice) Verify() error {
	if err := n.VerifyWish(); err != nil || n.ByRoot {
		return err
	}
	return n.From.Agent.Verify("move consent", codec.Encode(n.Relocation), n.Consent)
}

// Moves is the notices of all of an account's moves, oldest first.
type Moves []MoveNotice

// Last returns the latest notice, or the zero one.
func (m Moves) Last() MoveNotice {
	if len(m) == 0 {
		return MoveNotice{}
	}
	return m[len(m)-1]
}

// Verify checks that the notices are one person's, that none is missing, and that
// each goes on from the address at which the one before ends.
func (m Moves) Verify(root keys.Public) error {
	for i, n := range m {
		if n.Identity.Root != root || n.Serial != i+1 || i > 0 && n.From.Address != m[i-1].To.Address {
			return mismatch("move notices that do not follow each other")
		}
		if err := n.Verify(); err != nil {
			return err
		}
	}
	return nil
}

// Rehomed returns the terms that follow these when their owner moves between two
// domains. The new agent takes the old one's place among the homes. What was open
// to colleagues is not opened to another organisation.
func (t Terms) Rehomed(from, to keys.Domain) Terms {
	var homes []keys.Domain
	for _, home := range t.Homes() {
		if home == from {
			home = to
		}
		if !slices.Contains(homes, home) {
			homes = append(homes, home)
		}
	}
	t.Serial, t.Home, t.Mirrors, t.Quorum = t.Serial+1, homes[0], homes[1:], min(t.Quorum, len(homes))
	if len(t.Mirrors) == 0 {
		t.Mirrors = nil
	}
	if t.MailingList = (MailingList{}); t.Audience == Colleagues {
		t.Audience = Invitees
	}
	return t
}
