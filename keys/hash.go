package keys

import (
	"crypto/sha256"
	"hash"

	"example.org/ums/internal/codec"
)

// Label names the purpose of a hash, derivation, seal or signature.
// It holds no zero byte.
type Label string

// prefix is what stands before the data: "ums/1/", the label, a zero byte.
func (l Label) prefix() []byte { return []byte("ums/1/" + l + "\x00") }

// Hash is a labelled SHA-256 digest.
type Hash [32]byte

// Sum hashes parts, joined as they are. Only the last may vary in length.
func Sum(label Label, parts ...[]byte) Hash {
	hasher := NewHasher(label)
	for _, part := range parts {
		hasher.Add(part)
	}
	return hasher.Sum()
}

func (h Hash) String() string { return codec.Text(h[:]) }

// Hasher computes a [Hash] of data that comes in pieces.
type Hasher struct{ state hash.Hash }

// NewHasher starts a hash.
func NewHasher(label Label) Hasher {
	hasher := Hasher{sha256.New()}
	hasher.Add(label.prefix())
	return hasher
}

// Add hashes the next piece.
func (h Hasher) Add(data []byte) { h.state.Write(data) }

// Sum returns the hash of the pieces so far.
func (h Hasher) Sum() Hash { return Hash(h.state.Sum(nil)) }
