package keys

import (
	"encoding/binary"
	"errors"
	"fmt"

	"example.org/ums/internal/codec"
)

// Version is the format version of the objects that this program writes.
type Version uint8

// Current is the only format version so far.
const Current Version = 1

// Check refuses a version that this program cannot read.
func (v Version) Check() error {
	if v != Current {
		return fmt.Errorf("format version %d is not known to this version of ums", v)
	}
	return nil
}

// VersionOf returns the version of an encoded object of any version, or zero if it has none.
func VersionOf(data []byte) Version {
	var object struct {
		Version Version `cbor:"0,keyasint"`
	}
	if codec.DecodeLoose(data, &object) != nil {
		return 0
	}
	return object.Version
}

// Root is a person's lasting key. No device stores it: it is derived from the
// recovery phrase when needed.
type Root struct{ secret Secret }

// Root returns the root key that the phrase stands for.
func (p Phrase) Root() Root { return Root{p.Secret().Derive("root")} }

// String keeps the secret out of logs and error messages.
func (Root) String() string { return "(root key)" }

// Signer returns the root's signing key.
func (r Root) Signer() Signer { return r.secret.Signer() }

// Generation counts the times that a set of keys was replaced.
type Generation uint32

// Bytes returns the generation as four big-endian bytes.
func (g Generation) Bytes() []byte { return binary.BigEndian.AppendUint32(nil, uint32(g)) }

// Account returns the secret of one generation, and its public face.
func (r Root) Account(generation Generation) (Account, Identity) {
	account := Account(r.secret.Derive("account", generation.Bytes()))
	root := r.Signer()
	set := KeySet{
		Version:    Current,
		Root:       root.Public(),
		Generation: generation,
		Signing:    account.Voice().Signer().Public(),
		Sealing:    account.Opener().Recipient().Hash(),
	}
	return account, Identity{set, root.Sign("identity", codec.Encode(set))}
}

// Account is the secret that all of a person's devices share.
type Account Secret

// Voice returns the secret that signs for the person. It opens nothing, so a
// device that only sends holds this and not the account.
func (a Account) Voice() Secret { return Secret(a).Derive("voice") }

// Opener returns the key that opens what is sealed to the person.
func (a Account) Opener() Opener { return Secret(a).Opener() }

// String keeps the secret out of logs and error messages.
func (Account) String() string { return "(account secret)" }

// Hash names a recipient key in less room than the key takes.
func (r Recipient) Hash() Hash { return Sum("recipient", codec.Encode(r)) }

// KeySet is one generation of a person's public keys.
type KeySet struct {
	Version    Version    `cbor:"0,keyasint"`
	Root       Public     `cbor:"1,keyasint"`
	Generation Generation `cbor:"2,keyasint"`
	Signing    Public     `cbor:"3,keyasint"`
	Sealing    Hash       `cbor:"4,keyasint"`
}

// Identity is a key set signed by its root, which is why no target agent can
// put its own key behind a root that a reader has pinned.
type Identity struct {
	KeySet    `cbor:"1,keyasint"`
	Signature Signature `cbor:"2,keyasint"`
}

// Verify checks the root's signature.
func (i Identity) Verify() error {
	if err := errors.Join(i.Version.Check(), i.Signing.Check()); err != nil {
		return err
	}
	return i.Root.Verify("identity", codec.Encode(i.KeySet), i.Signature)
}
