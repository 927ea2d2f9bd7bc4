package codec

import (
	"encoding/base32"
	"fmt"
)

var base32Lower = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// Text spells bytes as unpadded lower-case base32, which is safe in a file
// name, a NATS subject and a shell.
func Text(data []byte) string { return base32Lower.EncodeToString(data) }

// ParseText reverses [Text], and accepts no other spelling.
func ParseText(text string) ([]byte, error) {
	data, err := base32Lower.DecodeString(text)
	if err != nil || Text(data) != text {
		return nil, fmt.Errorf("%w: not lower-case base32", ErrMalformed)
	}
	return data, nil
}

// ParseTextInto is [ParseText] for a value of fixed size.
func ParseTextInto(value []byte, text string) error {
	data, err := ParseText(text)
	if err != nil {
		return err
	}
	return Fill(value, data)
}
