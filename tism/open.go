package tism

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
)

// ErrBody marks a body that is not the one its author signed.
var ErrBody = errors.New("the body is not the one that its author signed")

// Opened is a TISM whose head has been read and found to be signed by the key
// in Head.Author. Whether to believe that certificate is the reader's decision.
type Opened struct {
	Head
	tism *TISM
	key  Key
}

// Glance returns the type that the head claims. It checks no signature, and so costs
// a small part of what Open does.
func (t *TISM) Glance(key Key) (Type, error) {
	signed, err := t.unseal(key)
	return signed.Head.Type, err
}

func (t *TISM) unseal(key Key) (signed signedHead, _ error) {
	if key.commitment() != t.Commitment {
		return signed, keys.ErrOpen
	}
	plain, err := key.head().Open(nil, 0, t.Head)
	if err != nil {
		return signed, err
	}
	if err := codec.Decode(plain, &signed); err != nil {
		return signed, fmt.Errorf("head: %w", err)
	}
	return signed, nil
}

// Open reads the head and checks the author's signature.
func (t *TISM) Open(key Key) (Opened, error) {
	signed, err := t.unseal(key)
	if err != nil {
		return Opened{}, err
	}
	head := signed.Head
	if head.Summary != head.fitted() || head.Sketch != nil && (!t.Large() || len(head.Sketch.Front) > MaxFront) {
		return Opened{}, fmt.Errorf("head: %w: a field out of range", codec.ErrMalformed)
	}
	if err := head.Author.Identity.Signing.Verify("head", statement(t.Envelope, head), signed.Signature); err != nil {
		return Opened{}, err
	}
	return Opened{Head: head, tism: t, key: key}, nil
}

// ChunkSource returns sealed chunk number index of one large body.
type ChunkSource func(index int) ([]byte, error)

// Body streams the plain body. Each chunk is checked before any of it is
// returned, and the whole before the last one is. A small body needs no source.
func (o Opened) Body(source ChunkSource) io.Reader {
	return &bodyReader{opened: o, source: source, stream: o.key.body(), hasher: keys.NewHasher("body")}
}

type bodyReader struct {
	opened Opened
	source ChunkSource
	stream keys.Stream
	hasher keys.Hasher
	next   int    // the chunk to open when unread is empty
	plain  []byte // the chunk opened last
	unread []byte // the end of plain
	err    error  // what follows unread
}

func (r *bodyReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.err = r.advance()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// advance opens the next chunk, and returns io.EOF if that was the last.
func (r *bodyReader) advance() error {
	sealed, err := r.opened.tism.sealedChunk(r.next, r.source)
	if err != nil {
		return err
	}
	if r.plain, err = r.stream.Open(r.plain[:0], r.next, sealed); err != nil {
		return err
	}
	if sketch := r.opened.Sketch; r.next == 0 && sketch != nil && !bytes.HasPrefix(r.plain, sketch.Front) {
		return ErrBody
	}
	r.hasher.Add(r.plain)
	if r.next++; r.next < len(r.opened.tism.Chunks) {
		r.unread = r.plain
		return nil
	}
	if r.hasher.Sum() != r.opened.BodyHash {
		return ErrBody
	}
	r.unread = r.plain
	return io.EOF
}

func (t *TISM) sealedChunk(index int, source ChunkSource) ([]byte, error) {
	if !t.Large() {
		return t.Small, nil
	}
	sealed, err := source(index)
	if errors.Is(err, io.EOF) {
		// Not wrapped, or a caller could take it for the end of the body.
		return nil, fmt.Errorf("%w: number %d is cut short", ErrChunk, index)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the body: %w", err)
	}
	return sealed, t.CheckChunk(index, sealed)
}
