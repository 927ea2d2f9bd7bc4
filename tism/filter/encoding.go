package filter

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"example.org/ums/internal/codec"
)

// CBOR's major types (RFC 8949, section 3.1), and the first bytes of its truth values.
const (
	majorUnsigned = 0
	majorNegative = 1
	majorText     = 3
	majorArray    = 4
	cborFalse     = 0xf4
	cborTrue      = 0xf5
	cborNull      = 0xf6
)

// MarshalCBOR writes v as CBOR's own type, and a time as an array of one integer.
func (v Value) MarshalCBOR() ([]byte, error) {
	switch v.kind {
	case KindBool:
		return codec.Encode(v.bits == 1), nil
	case KindInt:
		return codec.Encode(v.bits), nil
	case KindFloat:
		return codec.Encode(v.float()), nil
	case KindTime:
		return codec.Encode([1]int64{v.bits}), nil
	case KindString:
		return codec.Encode(v.text), nil
	}
	return []byte{cborNull}, nil
}

// UnmarshalCBOR accepts only what MarshalCBOR writes.
func (v *Value) UnmarshalCBOR(data []byte) error {
	if len(data) == 0 {
		return codec.ErrMalformed
	}
	switch first := data[0]; {
	case first == cborNull:
		*v = Value{}
		return nil
	case first == cborFalse || first == cborTrue:
		return decodeAs(data, v, Bool)
	case first>>5 == majorUnsigned || first>>5 == majorNegative:
		return decodeAs(data, v, Int)
	case first>>5 == majorText:
		return decodeAs(data, v, String)
	case first>>5 == majorArray:
		return decodeAs(data, v, func(micros [1]int64) Value {
			return Value{kind: KindTime, bits: min(max(micros[0], minTime), maxTime)}
		})
	}
	return decodeAs(data, v, Float)
}

// decodeAs reads a T, and refuses one that its Value does not keep as it is.
func decodeAs[T any](data []byte, v *Value, value func(T) Value) error {
	var raw T
	if err := codec.DecodeLoose(data, &raw); err != nil {
		return err
	}
	if again, _ := value(raw).MarshalCBOR(); string(again) != string(data) {
		return fmt.Errorf("%w: not the encoding of an attribute's value", codec.ErrMalformed)
	}
	*v = value(raw)
	return nil
}

// MarshalJSON writes v as JSON's own type, and a time as RFC 3339 text.
func (v Value) MarshalJSON() ([]byte, error) {
	switch v.kind {
	case KindNone:
		return []byte("null"), nil
	case KindString:
		return json.Marshal(v.text)
	case KindTime:
		return json.Marshal(v.Literal())
	}
	return []byte(v.Literal()), nil
}

// UnmarshalJSON reads a scalar. Text is a time if MarshalJSON writes a time
// just so, and an integer too large to keep becomes text.
func (v *Value) UnmarshalJSON(data []byte) error {
	switch word := string(data); {
	case word == "null":
		*v = Value{}
	case strings.HasPrefix(word, `"`):
		var text string
		if err := json.Unmarshal(data, &text); err != nil {
			return err
		}
		*v = String(text)
		if instant, ok := parseTime(text); ok && instant.Literal() == text {
			*v = instant
		}
	case word == "true" || word == "false" || integerSyntax.MatchString(word):
		*v = ParseValue(word)
	default:
		f, err := strconv.ParseFloat(word, 64)
		if err != nil {
			return fmt.Errorf("%w: a value is text, a number, true or false", ErrAttrs)
		}
		*v = Float(f)
	}
	return nil
}

// MarshalText returns f's String.
func (f Filter) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText parses text. No text at all is the zero Filter.
func (f *Filter) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*f = Filter{}
		return nil
	}
	*f, err = Parse(string(text))
	return err
}

// MarshalCBOR writes f's String.
func (f Filter) MarshalCBOR() ([]byte, error) { return codec.Encode(f.String()), nil }

// UnmarshalCBOR accepts only what MarshalCBOR writes, within the bounds of [Parse].
func (f *Filter) UnmarshalCBOR(data []byte) error {
	var text string
	if err := codec.Decode(data, &text); err != nil {
		return err
	}
	var parsed Filter
	if err := parsed.UnmarshalText([]byte(text)); err != nil {
		return fmt.Errorf("%w: %w", codec.ErrMalformed, err)
	}
	if parsed.String() != text {
		return fmt.Errorf("%w: not a filter's canonical text", codec.ErrMalformed)
	}
	*f = parsed
	return nil
}
