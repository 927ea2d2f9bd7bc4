package header

import (
	"bytes"
	"testing"

	"example.org/ums/internal/check"
)

// The fields make up the whole header, and none of the body.
func FuzzFields(f *testing.F) {
	for _, seed := range []string{"A: b\r\n c\r\nD : e\r\n\r\nF: g\r\n", "\r\nA: b", " a\r\nFrom b\r\n:\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		h := Parse(message)
		h.CanFollow()
		check.Equal(t, "it is the message's start", bytes.HasPrefix(message, h.Raw), true)
		check.Equal(t, "it has an empty line", bytes.Contains(h.Raw, []byte("\r\n\r\n")), false)
		rest := h.Raw
		for field := range h.Fields() {
			if whole := rest[:field.Size]; !bytes.HasPrefix(whole, field.Name) || !bytes.Contains(whole, field.Value) {
				t.Errorf("%q is read as %q and %q", whole, field.Name, field.Value)
			}
			rest = rest[field.Size:]
		}
		check.Equal(t, "what is in no field", string(rest), "")
	})
}
