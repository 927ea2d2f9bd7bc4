package target

import (
	"errors"
	"sync"

	"example.org/ums/keys"
)

// The errors of using a target without the secret that it takes.
var (
	ErrNotOwner  = errors.New("only the target's owner can do that")
	ErrNotPoster = errors.New("that takes the right to post, which this invite does not give")
	ErrNotReader = errors.New("that takes the right to read, which this invite does not give")
)

// Secrets are the rights that someone has in a target. They are independent:
// none can be worked out from the others. An absent one is zero.
type Secrets struct {
	Owner keys.Secret `cbor:"1,keyasint,omitzero"`
	Post  keys.Secret `cbor:"2,keyasint,omitzero"`
	Read  keys.Secret `cbor:"3,keyasint,omitzero"`
}

// Owns reports whether these are the owner's secrets, which are all three.
func (s Secrets) Owns() bool { return !s.Owner.IsZero() && s.Posts() && s.Reads() }

// Posts reports whether the post secret is here.
func (s Secrets) Posts() bool { return !s.Post.IsZero() }

// Reads reports whether the read secret is here.
func (s Secrets) Reads() bool { return !s.Read.IsZero() }

// Access is a target in the hands of someone who has some of its secrets.
// It is safe for concurrent use.
type Access struct {
	ID         ID
	Descriptor Descriptor
	Secrets

	// Each key is derived when first used.
	owner, poster, lister func() keys.Signer
	opener                func() keys.Opener
	boxes                 func() keys.Cipher
}

// New makes a target. The same seed and lifetime give the same target.
func New(seed keys.Secret, lifetime Lifetime) *Access {
	a := newAccess(Secrets{Owner: seed.Derive("owner"), Post: seed.Derive("post"), Read: seed.Derive("read")})
	a.Descriptor = Descriptor{
		Version:  keys.Current,
		Owner:    a.owner().Public(),
		Post:     a.poster().Public(),
		List:     a.lister().Public(),
		Readers:  a.opener().Recipient(),
		Lifetime: lifetime,
	}
	a.ID = a.Descriptor.ID()
	return a
}

// Unlock checks that secrets belong to the target that descriptor describes.
func Unlock(descriptor Descriptor, secrets Secrets) (*Access, error) {
	if err := descriptor.Check(); err != nil {
		return nil, err
	}
	a := newAccess(secrets)
	a.ID, a.Descriptor = descriptor.ID(), descriptor
	if !a.Owner.IsZero() && a.owner().Public() != descriptor.Owner ||
		a.Posts() && a.poster().Public() != descriptor.Post ||
		a.Reads() && a.lister().Public() != descriptor.List {
		return nil, mismatch("these secrets are not the target's")
	}
	return a, nil
}

func newAccess(secrets Secrets) *Access {
	return &Access{
		Secrets: secrets,
		owner:   sync.OnceValue(secrets.Owner.Signer),
		poster:  sync.OnceValue(secrets.Post.Signer),
		lister:  sync.OnceValue(secrets.Read.Signer),
		opener:  sync.OnceValue(secrets.Read.Opener),
		boxes:   sync.OnceValue(func() keys.Cipher { return secrets.Read.Cipher("box") }),
	}
}
