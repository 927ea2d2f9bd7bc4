package quest

import (
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// MaxPiece is the most of a file that one request may ask for.
const MaxPiece = 256 << 10

// MaxFile is the largest file that may be offered or fetched.
const MaxFile = 64 << 30

const (
	requestLabel  keys.Label = "quest request"
	responseLabel keys.Label = "quest response"
)

// Handle stands for one source in one query. It tells nothing of the same source
// in another.
type Handle [16]byte

// Channel lets an asker speak to a source. The source derives the secret from the
// handle, so it need remember nobody.
type Channel struct {
	Handle Handle      `cbor:"1,keyasint"`
	Secret keys.Secret `cbor:"2,keyasint"`
}

// channelFor returns what the source with a secret gives to the holder of a query's key.
func channelFor(source keys.Secret, asker keys.Recipient) Channel {
	derived := source.Derive("quest handle", asker.Key)
	return channelAt(source, Handle(derived[:len(Handle{})]))
}

func channelAt(source keys.Secret, handle Handle) Channel {
	return Channel{handle, source.Derive("quest channel", handle[:])}
}

// Request is what an asker sends to a source. One field is set.
type Request struct {
	// Hurry has the source stop searching, and reply with what it has.
	Hurry bool   `cbor:"1,keyasint,omitempty"`
	Piece *Piece `cbor:"2,keyasint,omitempty"`
}

// Piece names a part of a file, of up to [MaxPiece] bytes.
type Piece struct {
	SHA256 [32]byte `cbor:"1,keyasint"`
	Offset int64    `cbor:"2,keyasint"`
	Length int      `cbor:"3,keyasint"`
}

// response has no words of error, which could name a path or a person.
type response struct {
	Refusal wire.Kind `cbor:"1,keyasint,omitempty"`
	Data    []byte    `cbor:"2,keyasint,omitempty"`
}

// envelope is a request as it travels.
type envelope struct {
	Handle Handle `cbor:"1,keyasint"`
	Sealed []byte `cbor:"2,keyasint"`
}

// Call seals a request, has relay carry it, and returns the data of the response.
func (c Channel) Call(request Request, relay func(sealed []byte) ([]byte, error)) ([]byte, error) {
	sent := codec.Encode(envelope{c.Handle, c.Secret.Cipher(requestLabel).Seal(pad(codec.Encode(request)), nil)})
	sealed, err := relay(sent)
	if err != nil {
		return nil, err
	}
	plain, err := c.Secret.Cipher(responseLabel).Open(sealed, sent)
	if err != nil {
		return nil, wire.Invalid.Errorf("the response is not the source's")
	}
	r, err := decodePadded[response](plain)
	switch {
	case err != nil:
		return nil, wire.Invalid.Errorf("the source's response is malformed")
	case r.Refusal == wire.NotFound:
		return nil, wire.NotFound.Errorf("the source no longer has the file")
	case r.Refusal != "":
		return nil, r.Refusal.Errorf("the source refuses: %s", r.Refusal).Tamed()
	}
	return r.Data, nil
}

// respond is the other end of [Channel.Call], at the source with a secret. It
// returns nil for what did not come over one of its channels.
func respond(source keys.Secret, sent []byte, handle func(Handle, Request) ([]byte, error)) []byte {
	var e envelope
	if codec.Decode(sent, &e) != nil {
		return nil
	}
	c := channelAt(source, e.Handle)
	plain, err := c.Secret.Cipher(requestLabel).Open(e.Sealed, nil)
	if err != nil {
		return nil
	}
	r := response{Refusal: wire.Invalid}
	if request, err := decodePadded[Request](plain); err == nil {
		if data, err := handle(e.Handle, request); err != nil {
			r.Refusal = wire.AsError(err).Kind
		} else {
			r = response{Data: data}
		}
	}
	return c.Secret.Cipher(responseLabel).Seal(pad(codec.Encode(r)), sent)
}
