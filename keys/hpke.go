package keys

import (
	"crypto/hpke"
	"fmt"
)

// Suite numbers an HPKE cipher suite.
type Suite uint8

// Hybrid is RFC 9180's base mode with MLKEM768-X25519, HKDF-SHA256 and
// AES-256-GCM.
const Hybrid Suite = 1

const hybridKeySize = 1216

// Recipient is an HPKE public key: anyone can seal to it.
type Recipient struct {
	Suite Suite  `cbor:"1,keyasint"`
	Key   []byte `cbor:"2,keyasint"`
}

// Check refuses an unknown suite or a key of the wrong size.
func (r Recipient) Check() error {
	if r.Suite != Hybrid || len(r.Key) != hybridKeySize {
		return fmt.Errorf("unknown HPKE suite %d with a key of %d bytes", r.Suite, len(r.Key))
	}
	return nil
}

// Seal hides plain from all but the matching [Opener], and binds it to label
// and context. It does not say who sealed it.
func (r Recipient) Seal(label Label, plain, context []byte) ([]byte, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	key, err := hpke.MLKEM768X25519().NewPublicKey(r.Key)
	if err != nil {
		return nil, fmt.Errorf("HPKE key: %w", err)
	}
	return hpke.Seal(key, hpke.HKDFSHA256(), hpke.AES256GCM(), append(label.prefix(), context...), plain)
}

// Opener is an HPKE private key.
type Opener struct{ key hpke.PrivateKey }

// Opener returns the HPKE key that s stands for.
func (s Secret) Opener() Opener {
	seed := s.Derive("opener")
	return Opener{must(hpke.MLKEM768X25519().NewPrivateKey(seed[:]))}
}

// Recipient returns the key that seals to this opener.
func (o Opener) Recipient() Recipient {
	return Recipient{Suite: Hybrid, Key: o.key.PublicKey().Bytes()}
}

// Open reverses [Recipient.Seal].
func (o Opener) Open(label Label, sealed, context []byte) ([]byte, error) {
	return opened(hpke.Open(o.key, hpke.HKDFSHA256(), hpke.AES256GCM(), append(label.prefix(), context...), sealed))
}
