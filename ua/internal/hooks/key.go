package hooks

import (
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Secret is what a hook's URL stands for. Nobody stores it.
type Secret struct{ secret keys.Secret }

// Grant is what a hook's secret opens.
type Grant struct {
	Label keys.Name   `cbor:"1,keyasint"`
	Post  keys.Secret `cbor:"2,keyasint"`
}

// SecretOf returns the secret behind the token in a URL.
func SecretOf(token keys.Password) Secret { return Secret{token.Secret().Derive("hook")} }

// ID returns the name under which the server keeps the hook.
func (s Secret) ID() keys.Hash { return s.secret.Commit("hook") }

// Blind hashes so that only the hook's holder can confirm a guess at the input.
func (s Secret) Blind(hash keys.Hash) keys.Hash {
	return keys.Hash(s.secret.Derive("hook mark", hash[:]))
}

// Open returns the grant in a hook.
func (s Secret) Open(h wire.Hook) (grant Grant, _ error) {
	plain, err := s.secret.Opener().Open("hook", h.Sealed, h.Target[:])
	if err == nil {
		err = codec.DecodeChecked(plain, &grant, func() error { return grant.Label.Check() })
	}
	return grant, err
}

// seal takes only the hook's public key, so that any of the owner's devices can
// give it a successor's post secret.
func (r record) seal(id keys.Hash, to *target.Access) (wire.Hook, error) {
	sealed, err := r.Key.Seal("hook", codec.Encode(Grant{r.Label, to.Post}), to.ID[:])
	return wire.Hook{ID: id, Target: to.ID, Sealed: sealed}, err
}
