package codec_test

import (
	"encoding/hex"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	ft "example.org/ums/internal/formattest"
)

// sample is the object of testdata/encodings.txt.
type sample struct {
	Number uint16  `cbor:"1,keyasint"`
	Key    [2]byte `cbor:"2,keyasint"`
	Text   string  `cbor:"3,keyasint,omitempty"`
	List   []int   `cbor:"4,keyasint,omitempty"`
}

func TestOneValueHasOneEncoding(t *testing.T) {
	ft.Run(t, "encodings.txt", func(v ft.Vector) {
		value := sample{Number: 99}
		if v.Accepted(codec.Decode(v.Bytes("data"), &value), map[string]error{"malformed": codec.ErrMalformed}) {
			v.WantBytes("data", codec.Encode(value))
		} else {
			check.Equal(v, "the value after a refusal", value.Number, 99)
		}
	})
}

func TestNilAndEmptyEncodeAlike(t *testing.T) {
	check.Equal(t, "bytes", string(codec.Encode([]byte(nil))), string(codec.Encode([]byte{})))
	check.Equal(t, "list", string(codec.Encode([]int(nil))), string(codec.Encode([]int{})))
}

func TestListsAreBounded(t *testing.T) {
	var list []int
	check.Is(t, "at the limit", codec.Decode(codec.Encode(make([]int, codec.MaxElements)), &list), nil)
	check.Is(t, "over it", codec.DecodeLoose(codec.Encode(make([]int, codec.MaxElements+1)), &list), codec.ErrMalformed)
}

func TestLooseDecodingSkipsOnlyUnknownFields(t *testing.T) {
	var value sample
	check.Is(t, "unknown key", codec.DecodeLoose(check.Sure(hex.DecodeString("a201070900")), &value), nil)
	check.Equal(t, "number", value.Number, 7)
	check.Is(t, "repeated key", codec.DecodeLoose(check.Sure(hex.DecodeString("a201070108")), &value), codec.ErrMalformed)
}

func TestTextHasOneSpelling(t *testing.T) {
	var value [2]byte
	check.Is(t, "777q", codec.ParseTextInto(value[:], "777q"), nil)
	check.Equal(t, "value", value, [2]byte{0xff, 0xff})
	for _, text := range []string{"777Q", "777r", "777q====", "77\n7q", "771q", "74", "77776", ""} {
		check.Is(t, text, codec.ParseTextInto(value[:], text), codec.ErrMalformed)
	}
}

func FuzzDecode(f *testing.F) {
	ft.FuzzObject(f, ft.Seeds(f, "encodings.txt", "data"), func(*sample) error { return nil })
}
