package keys

import (
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"slices"
)

// Secret is 256 uniformly random bits.
type Secret [32]byte

// NewSecret returns a fresh secret.
func NewSecret() Secret {
	var secret Secret
	rand.Read(secret[:])
	return secret
}

// Derive returns a secret that tells nothing about s or about any derived with
// another label or context. Only the last part of context may vary in length.
func (s Secret) Derive(label Label, context ...[]byte) Secret {
	info := append(label.prefix(), slices.Concat(context...)...)
	return Secret(must(hkdf.Expand(sha256.New, s[:], string(info), len(s))))
}

// Commit returns a public value that only s gives.
func (s Secret) Commit(label Label) Hash { return Sum(label, s[:]) }

// IsZero reports whether the secret is absent.
func (s Secret) IsZero() bool { return s == Secret{} }

// String keeps the secret out of logs and error messages.
func (Secret) String() string { return "(secret)" }

// must stops at an error that arguments of the right size cannot cause.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
