// Package about lets people ask and answer one another through the router, with neither
// learning who the other is.
//
// A user's server keeps their offers, and meets a query with a promise. An [Asking] sends
// the question to each who promised, as a note. [Collect] makes a message of each note
// that waits at the server, from an address that stands for the way back, and [Carry]
// makes a note of mail to such an address. Only text crosses, in either direction.
package about

import (
	"slices"
	"strings"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
	"example.org/ums/ua/internal/replica"
)

// MaxText bounds a question or an answer, in bytes.
const MaxText = 32 << 10

const (
	noteLabel keys.Label = "note"
	stubLabel keys.Label = "note stub"
	keyLabel  keys.Label = "note key"
	memoLabel keys.Label = "note memo"
)

// content is all that one person tells the other.
type content struct {
	Text string `cbor:"1,keyasint,omitempty"`
	// Filter is that of the query, in a question.
	Filter filter.Filter `cbor:"2,keyasint,omitzero"`
	Back   wire.NoteKey  `cbor:"3,keyasint"`
}

// stub is what the maker of a key wants to know again when a note comes under it. Nobody
// else can read it. An offer's is empty.
type stub struct {
	// Subject and Parent are those of the message that the note will become.
	Subject string `cbor:"1,keyasint,omitempty"`
	Parent  string `cbor:"2,keyasint,omitempty"`
}

// padded is a value whose sealed size tells no more than a number of blocks.
type padded[T any] struct {
	Value   T      `cbor:"1,keyasint"`
	Padding []byte `cbor:"2,keyasint"`
}

func pad[T any](value T, block int) []byte {
	const least = 256 // From here on, the length of the padding takes the same room.
	p := padded[T]{value, make([]byte, least)}
	p.Padding = make([]byte, least+(block-len(codec.Encode(p))%block)%block)
	return codec.Encode(p)
}

func unpad[T any](plain []byte) (T, error) {
	var p padded[T]
	err := codec.DecodeLoose(plain, &p)
	return p.Value, err
}

// newKey returns a key that has never been used, and that nothing links to the account.
func newKey(account keys.Account, s stub) wire.NoteKey {
	const maxSubject, maxParent, size = 300, 250, 896
	s.Subject = strings.ToValidUTF8(s.Subject[:min(len(s.Subject), maxSubject)], "")
	if len(s.Parent) > maxParent {
		s.Parent = ""
	}
	sealed := keys.Secret(account).Cipher(stubLabel).Seal(pad(s, size), nil)
	return wire.NoteKey{Key: openerFor(account, sealed).Recipient(), Stub: sealed}
}

func openerFor(account keys.Account, sealedStub []byte) keys.Opener {
	return keys.Secret(account).Derive(keyLabel, sealedStub).Opener()
}

func (c content) seal(to wire.NoteKey, nonce keys.Hash) (wire.Note, error) {
	sealed, err := to.Key.Seal(noteLabel, pad(c, 1024), nonce[:])
	return wire.Note{Nonce: nonce, Stub: to.Stub, Sealed: sealed}, err
}

// unseal opens what any generation of the user's keys has sealed for the user alone.
func unseal(self *replica.Self, label keys.Label, sealed, context []byte) ([]byte, keys.Account, error) {
	for _, account := range slices.Backward(append(slices.Clip(self.Ring.Former), self.Account)) {
		if plain, err := keys.Secret(account).Cipher(label).Open(sealed, context); err == nil {
			return plain, account, nil
		}
	}
	return nil, keys.Account{}, keys.ErrOpen
}

// open fails for a note that is not under one of the user's keys, or is past a bound.
func open(self *replica.Self, n wire.Note) (c content, s stub, _ error) {
	plain, account, err := unseal(self, stubLabel, n.Stub, nil)
	if err == nil {
		s, err = unpad[stub](plain)
	}
	if err == nil {
		plain, err = openerFor(account, n.Stub).Open(noteLabel, n.Sealed, n.Nonce[:])
	}
	if err == nil {
		c, err = unpad[content](plain)
	}
	if err == nil {
		err = CheckText(c.Text)
	}
	if err == nil {
		err = c.Back.Check()
	}
	return c, s, err
}

// CheckText refuses a text that is too long for a note.
func CheckText(text string) error {
	if len(text) > MaxText {
		return wire.TooLarge.Errorf("a question or its answer may have %d KiB of text; shorten it", MaxText>>10)
	}
	return nil
}
