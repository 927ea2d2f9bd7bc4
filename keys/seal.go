package keys

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"

	"golang.org/x/crypto/chacha20poly1305"
)

// ErrOpen marks sealed data that was changed, or sealed with another key.
var ErrOpen = errors.New("sealed data does not open with this key")

// Cipher seals any number of values under one key, by XChaCha20-Poly1305 with
// a random nonce in front.
type Cipher struct{ aead cipher.AEAD }

// Cipher returns the cipher that s gives for one purpose.
func (s Secret) Cipher(label Label) Cipher {
	key := s.Derive(label)
	return Cipher{must(chacha20poly1305.NewX(key[:]))}
}

// Seal hides plain, and binds it to context, which Open must repeat.
func (c Cipher) Seal(plain, context []byte) []byte {
	nonce := make([]byte, c.aead.NonceSize(), c.aead.NonceSize()+len(plain)+c.aead.Overhead())
	rand.Read(nonce)
	return c.aead.Seal(nonce, nonce, plain, context)
}

// SealRepeatably is the Seal of s's cipher with a nonce derived from all that it
// seals, so that the same arguments give the same bytes, and no others that nonce.
func (s Secret) SealRepeatably(label Label, plain, context []byte) []byte {
	c, plainHash, contextHash := s.Cipher(label), Sum("nonce", plain), Sum("nonce", context)
	derived := s.Derive("nonce", plainHash[:], contextHash[:])
	nonce := derived[:c.aead.NonceSize():c.aead.NonceSize()]
	return c.aead.Seal(nonce, nonce, plain, context)
}

// Open reverses Seal.
func (c Cipher) Open(sealed, context []byte) ([]byte, error) {
	size := c.aead.NonceSize()
	if len(sealed) < size {
		return nil, ErrOpen
	}
	return opened(c.aead.Open(nil, sealed[:size], sealed[size:], context))
}

// StreamOverhead is what a [Stream] adds to each piece.
const StreamOverhead = 16

// Stream seals numbered pieces by AES-256-GCM with the number as nonce.
// Its secret must never seal two different pieces under one number.
type Stream struct{ aead cipher.AEAD }

// Stream returns the stream that s gives for one purpose.
func (s Secret) Stream(label Label) Stream {
	key := s.Derive(label)
	return Stream{must(cipher.NewGCM(must(aes.NewCipher(key[:]))))}
}

// Seal appends the sealed form of piece number index to dst.
func (s Stream) Seal(dst []byte, index int, plain []byte) []byte {
	return s.aead.Seal(dst, streamNonce(index), plain, nil)
}

// Open reverses Seal.
func (s Stream) Open(dst []byte, index int, sealed []byte) ([]byte, error) {
	return opened(s.aead.Open(dst, streamNonce(index), sealed, nil))
}

func streamNonce(index int) []byte {
	return binary.BigEndian.AppendUint64(make([]byte, 4, 12), uint64(index))
}

func opened(plain []byte, err error) ([]byte, error) {
	if err != nil {
		return nil, ErrOpen
	}
	return plain, nil
}
