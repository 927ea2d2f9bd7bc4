package keys

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"sync/atomic"

	"filippo.io/edwards25519"

	"example.org/ums/internal/codec"
)

// ErrSignature marks a signature that does not hold.
var ErrSignature = errors.New("bad signature")

// Signature is an Ed25519 signature of a label and a message.
type Signature [ed25519.SignatureSize]byte

// Signer is an Ed25519 private key.
type Signer struct{ key ed25519.PrivateKey }

// Signer returns the signing key that s stands for.
func (s Secret) Signer() Signer {
	seed := s.Derive("signer")
	return Signer{ed25519.NewKeyFromSeed(seed[:])}
}

// Public returns the key that verifies this signer.
func (s Signer) Public() Public { return Public(s.key[ed25519.SeedSize:]) }

// Sign signs message for the purpose that label names.
func (s Signer) Sign(label Label, message []byte) Signature {
	return Signature(ed25519.Sign(s.key, append(label.prefix(), message...)))
}

// String names the signer by its public key.
func (s Signer) String() string { return "signer of " + s.Public().String() }

// Public is an Ed25519 public key.
type Public [ed25519.PublicKeySize]byte

// ParsePublic reads the form that String writes.
func ParsePublic(text string) (Public, error) {
	var key Public
	if err := codec.ParseTextInto(key[:], text); err != nil {
		return Public{}, fmt.Errorf("public key: %w", err)
	}
	return key, key.Check()
}

func (p Public) String() string { return codec.Text(p[:]) }

// Check refuses a key that is off the curve or of small order. Ed25519 itself
// accepts the latter, for which anyone can sign.
func (p Public) Check() error {
	slot := &usable[p[0]]
	if last := slot.Load(); last != nil && *last == p {
		return nil
	}
	point, err := new(edwards25519.Point).SetBytes(p[:])
	if err != nil || point.MultByCofactor(point).Equal(edwards25519.NewIdentityPoint()) == 1 {
		return errors.New("not a usable Ed25519 key")
	}
	slot.Store(new(p))
	return nil
}

// usable has, by its first byte, the last key to pass Check. That costs a seventh of
// a verification, and the same few keys come again and again.
var usable [256]atomic.Pointer[Public]

// Verify returns an [ErrSignature] unless p signed message under label.
func (p Public) Verify(label Label, message []byte, signature Signature) error {
	if p.Check() != nil || !ed25519.Verify(p[:], append(label.prefix(), message...), signature[:]) {
		return fmt.Errorf("%w on the %s", ErrSignature, label)
	}
	return nil
}
