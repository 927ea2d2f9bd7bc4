package tism

import (
	"bytes"
	"io"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
)

// Key is a content key. It must seal one TISM only.
type Key keys.Secret

// NewKey returns a fresh content key.
func NewKey() Key { return Key(keys.NewSecret()) }

// String keeps the key out of logs and error messages.
func (Key) String() string { return "(content key)" }

func (k Key) head() keys.Stream     { return keys.Secret(k).Stream("head") }
func (k Key) body() keys.Stream     { return keys.Secret(k).Stream("body") }
func (k Key) commitment() keys.Hash { return keys.Secret(k).Commit("commitment") }

// Draft is all that goes into a TISM.
type Draft struct {
	Summary
	Created  Time
	Expires  Time
	Strategy Strategy
	Body     io.Reader
	// Sketch, if set, is called once a large body has been read. What it returns is
	// left out if the head has no room for it.
	Sketch func() *Sketch
}

// Seal makes a TISM, reading the draft's body once. The sealed chunks of a
// large body are written to chunks, in order. The same arguments give the same
// bytes.
func Seal(draft Draft, author keys.Speaker, key Key, chunks io.Writer) (*TISM, error) {
	t, _, err := SealHashed(draft, author, key, chunks)
	return t, err
}

// SealHashed is [Seal], and also returns the head's hash of the body.
func SealHashed(draft Draft, author keys.Speaker, key Key, chunks io.Writer) (*TISM, keys.Hash, error) {
	t, opened, err := SealOpened(draft, author, key, chunks)
	return t, opened.BodyHash, err
}

// SealOpened is [Seal], and also returns what [TISM.Open] would.
func SealOpened(draft Draft, author keys.Speaker, key Key, chunks io.Writer) (*TISM, Opened, error) {
	t := &TISM{Envelope: Envelope{
		Version:    keys.Current,
		Created:    draft.Created,
		Expires:    draft.Expires,
		Strategy:   draft.Strategy,
		Commitment: key.commitment(),
	}}
	bodyHash, err := t.sealBody(draft.Body, key.body(), chunks)
	if err != nil {
		return nil, Opened{}, err
	}
	head := Head{Summary: draft.fitted(), Author: author.Certificate, BodyHash: bodyHash}
	if t.Large() && draft.Sketch != nil {
		head.Sketch = draft.Sketch()
	}
	if head.Sketch != nil && len(codec.Encode(signedHead{Head: head}))+keys.StreamOverhead > MaxHead {
		head.Sketch = nil
	}
	signed := signedHead{head, author.Sign("head", statement(t.Envelope, head))}
	t.Head = key.head().Seal(nil, 0, codec.Encode(signed))
	return t, Opened{Head: head, tism: t, key: key}, t.Check()
}

func (t *TISM) sealBody(body io.Reader, stream keys.Stream, chunks io.Writer) (keys.Hash, error) {
	hasher := keys.NewHasher("body")
	var plain bytes.Buffer
	var sealed []byte
	for index := 0; ; index++ {
		plain.Reset()
		size, err := plain.ReadFrom(io.LimitReader(body, ChunkSize))
		if err != nil {
			return keys.Hash{}, err
		}
		if size == 0 && index > 0 {
			return hasher.Sum(), nil
		}
		if t.Size += size; t.Size > MaxSize {
			return keys.Hash{}, ErrTooLarge
		}
		hasher.Add(plain.Bytes())
		sealed = stream.Seal(sealed[:0], index, plain.Bytes())
		if !t.Large() {
			t.Small = sealed
			return hasher.Sum(), nil
		}
		t.Chunks = append(t.Chunks, HashChunk(sealed))
		if _, err := chunks.Write(sealed); err != nil || size < ChunkSize {
			return hasher.Sum(), err
		}
	}
}
