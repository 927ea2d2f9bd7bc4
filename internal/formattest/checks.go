package formattest

import (
	"bytes"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
)

// Decoded returns the value that data encodes.
func Decoded[T any](data []byte) (T, error) {
	var value T
	err := codec.Decode(data, &value)
	return value, err
}

// FuzzObject requires that what decodes as a T encodes back to the same bytes,
// and that use, which stands for a receiver's next step, survives it.
func FuzzObject[T any](f *testing.F, seeds [][]byte, use func(*T) error) {
	f.Helper()
	if len(seeds) == 0 {
		f.Fatal("no seeds")
	}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := Decoded[T](data)
		if err != nil {
			check.Is(t, "refusal", err, codec.ErrMalformed)
			return
		}
		_ = use(&value) // It may refuse the value, but not panic or change it.
		if again := codec.Encode(&value); !bytes.Equal(again, data) {
			t.Errorf("accepted %x, which encodes as %x", data, again)
		}
	})
}

// FuzzText requires that what parses is spelled in a way that parses to the same
// value. If exact, that spelling must be the input itself.
func FuzzText[T comparable](f *testing.F, parse func(string) (T, error), spell func(T) string, exact bool, seeds ...string) {
	f.Helper()
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, err := parse(text)
		if err != nil {
			return
		}
		spelled := spell(value)
		if again, err := parse(spelled); err != nil || again != value || exact && spelled != text {
			t.Errorf("accepted %q, which is spelled %q and then gives %v, %v", text, spelled, again, err)
		}
	})
}
