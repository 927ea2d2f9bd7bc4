// Package codec is the one CBOR encoding of ums: RFC 8949's core
// deterministic form, with nil and empty containers written alike.
//
// [Decode] accepts only the bytes that [Encode] would write, so a value that is
// hashed or signed has a single byte form. [DecodeLoose] is for requests,
// replies and stored records, to which later versions may add fields.
package codec

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/fxamacker/cbor/v2"
)

// MaxElements bounds every array and map, before memory is set aside for it.
const MaxElements = 16384

// ErrMalformed marks input that is not the encoding of the value asked for.
var ErrMalformed = errors.New("malformed")

var (
	encoder = newEncoder()
	exact   = newDecoder(cbor.UTF8RejectInvalid)
	loose   = newDecoder(cbor.UTF8DecodeInvalid)
)

func newEncoder() cbor.EncMode {
	options := cbor.CoreDetEncOptions()
	options.NilContainers = cbor.NilContainerAsEmpty
	return must(options.EncMode())
}

func newDecoder(text cbor.UTF8Mode) cbor.DecMode {
	return must(cbor.DecOptions{
		DupMapKey:        cbor.DupMapKeyEnforcedAPF,
		IndefLength:      cbor.IndefLengthForbidden,
		TagsMd:           cbor.TagsForbidden,
		MaxArrayElements: MaxElements,
		MaxMapPairs:      MaxElements,
		UTF8:             text,
	}.DecMode())
}

// must stops at an error that only a mistake in the program can cause.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Encode returns the encoding of value. It panics if T has no CBOR form.
func Encode[T any](value T) []byte {
	return must(encoder.Marshal(value))
}

// Decode fills value from data, which must be exactly what [Encode] writes.
// That refuses unknown and missing fields, padded integers and short keys.
func Decode[T any](data []byte, value *T) error {
	var decoded T
	if err := exact.Unmarshal(data, &decoded); err != nil {
		return malformed(err)
	}
	if !bytes.Equal(Encode(&decoded), data) {
		return fmt.Errorf("%w: not the canonical encoding of a known version", ErrMalformed)
	}
	*value = decoded
	return nil
}

// DecodeChecked is [Decode] followed by check, which looks at the value.
func DecodeChecked[T any](data []byte, value *T, check func() error) error {
	if err := Decode(data, value); err != nil {
		return err
	}
	return malformed(check())
}

// DecodeLoose fills value from data and skips fields that T does not have.
func DecodeLoose[T any](data []byte, value *T) error {
	return malformed(loose.Unmarshal(data, value))
}

func malformed(err error) error {
	if err == nil || errors.Is(err, ErrMalformed) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrMalformed, err)
}

// Fill is UnmarshalBinary for an array of bytes. With that and MarshalBinary, one has the
// same encoding as without, and is copied whole where it would be a byte at a time.
func Fill(array, data []byte) error {
	if len(data) != len(array) {
		return fmt.Errorf("%w: %d bytes where %d belong", ErrMalformed, len(data), len(array))
	}
	copy(array, data)
	return nil
}
