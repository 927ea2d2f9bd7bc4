package quest

import (
	"bytes"
	"fmt"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
)

const replyLabel keys.Label = "quest reply"

// Stage says how far a source has got with a query.
type Stage uint8

// The stages.
const (
	// Promised says that more replies will follow. With no records, it is a quick reply.
	Promised Stage = iota
	// Finished says that all that matched has been sent.
	Finished
	// CutShort says that the source stopped early: it was hurried, or too much matched.
	CutShort
)

// Reply is what a source sends to an asker.
type Reply struct {
	Channel Channel  `cbor:"1,keyasint"`
	Stage   Stage    `cbor:"2,keyasint,omitempty"`
	Records []Record `cbor:"3,keyasint,omitempty"`
}

// Seal hides a reply from all but the holder of a query's key.
func (r Reply) Seal(to keys.Recipient) ([]byte, error) {
	return to.Seal(replyLabel, pad(codec.Encode(r)), nil)
}

// OpenReply reverses [Reply.Seal]. What is sealed under another label gives [keys.ErrOpen].
func OpenReply(key keys.Opener, sealed []byte) (Reply, error) {
	plain, err := key.Open(replyLabel, sealed, nil)
	if err != nil {
		return Reply{}, err
	}
	return decodePadded[Reply](plain)
}

// Sizes on the way tell no more than a number of blocks.
const (
	padBlock = 1024
	padMark  = 0x80
)

func pad(plain []byte) []byte {
	plain = append(plain, padMark)
	return append(plain, make([]byte, -len(plain)&(padBlock-1))...)
}

func decodePadded[T any](padded []byte) (value T, err error) {
	plain, marked := bytes.CutSuffix(bytes.TrimRight(padded, "\x00"), []byte{padMark})
	if !marked {
		return value, fmt.Errorf("%w: no padding", codec.ErrMalformed)
	}
	err = codec.DecodeLoose(plain, &value)
	return value, err
}
