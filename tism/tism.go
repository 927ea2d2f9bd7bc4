package tism

import (
	"cmp"
	"errors"
	"fmt"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
)

// The sizes that the format fixes.
const (
	// MaxSmall is the largest body that travels inside its TISM.
	MaxSmall = 64 << 10
	// ChunkSize is the plain size of each chunk of a larger body but the last.
	ChunkSize = 256 << 10
	// SealedChunkSize is the sealed size of such a chunk.
	SealedChunkSize = ChunkSize + keys.StreamOverhead
	// MaxSize is the largest body. It has room for 1 GiB in base64.
	MaxSize int64 = 2 << 30
	// MaxHead is the largest sealed head.
	MaxHead = 8 << 10
)

var (
	// ErrTooLarge marks a body over [MaxSize].
	ErrTooLarge = errors.New("a message may be 2 GiB at most, with its attachments encoded; send it in parts")
	// ErrChunk marks a chunk that is not the one the TISM names.
	ErrChunk = errors.New("a chunk does not match its message")
)

// Envelope is what a TISM shows to everyone.
type Envelope struct {
	Version keys.Version `cbor:"0,keyasint"`
	Created Time         `cbor:"1,keyasint"`
	// Expires ends the time in which the TISM may be posted, and in which its
	// own home serves it. A copy that a target has taken stays.
	Expires  Time     `cbor:"2,keyasint,omitempty"`
	Strategy Strategy `cbor:"3,keyasint"`
	// Size is that of the plain body.
	Size int64 `cbor:"4,keyasint"`
	// Chunks has the hash of each sealed chunk of a large body.
	Chunks []keys.Hash `cbor:"5,keyasint,omitempty"`
	// Commitment ensures that only one key opens the TISM, so that no two
	// readers can be shown different messages under one ID.
	Commitment keys.Hash `cbor:"6,keyasint"`
}

// TISM is a sealed message.
type TISM struct {
	Envelope `cbor:"1,keyasint"`
	Head     []byte `cbor:"2,keyasint"`
	// Small is the sealed body, unless that is large.
	Small []byte `cbor:"3,keyasint,omitempty"`
}

// ID returns the name of the TISM.
func (t *TISM) ID() ID { return NewID(t.Created, keys.Sum("tism", codec.Encode(t))) }

// Large reports whether the body travels apart, in chunks.
func (e Envelope) Large() bool { return e.Size > MaxSmall }

// Weight returns about how many bytes the TISM takes, without a large body.
func (t *TISM) Weight() int64 {
	const fixed = 96
	return int64(fixed + len(t.Strategy.Data) + len(t.Chunks)*len(keys.Hash{}) + len(t.Head) + len(t.Small))
}

// ChunkLength returns the sealed size of chunk number index.
func (e Envelope) ChunkLength(index int) int {
	return int(min(ChunkSize, e.Size-int64(index)*ChunkSize)) + keys.StreamOverhead
}

// CheckChunk returns an [ErrChunk] unless data is chunk number index.
func (e Envelope) CheckChunk(index int, data []byte) error {
	if index < 0 || index >= len(e.Chunks) || len(data) != e.ChunkLength(index) || HashChunk(data) != e.Chunks[index] {
		return fmt.Errorf("%w: number %d", ErrChunk, index)
	}
	return nil
}

// HashChunk returns the hash that an envelope has for a sealed chunk.
func HashChunk(sealed []byte) keys.Hash { return keys.Sum("chunk", sealed) }

// Check refuses a TISM whose parts do not fit together.
func (t *TISM) Check() error {
	if err := cmp.Or(t.Version.Check(), t.Strategy.Check()); err != nil {
		return err
	}
	chunks, small := int64(0), t.Size+keys.StreamOverhead
	if t.Large() {
		chunks, small = (t.Size+ChunkSize-1)/ChunkSize, 0
	}
	switch {
	case t.Size > MaxSize:
		return ErrTooLarge
	case !t.Created.Valid() || !t.Expires.Valid():
		return errors.New("a message with an impossible time")
	case len(t.Head) > MaxHead:
		return fmt.Errorf("a head of %d bytes; the limit is %d", len(t.Head), MaxHead)
	case t.Size < 0 || int64(len(t.Chunks)) != chunks || int64(len(t.Small)) != small:
		return errors.New("a body that does not have its declared size")
	}
	return nil
}

// UnmarshalCBOR accepts only the one encoding of a TISM that passes Check.
func (t *TISM) UnmarshalCBOR(data []byte) error {
	type plain TISM
	return codec.DecodeChecked(data, (*plain)(t), t.Check)
}
