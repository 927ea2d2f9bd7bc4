package maildir

import (
	"encoding/base64"
	"regexp"

	"golang.org/x/text/encoding/unicode"
)

var (
	modifiedBase64 = base64.NewEncoding("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+,").WithPadding(base64.NoPadding)
	utf16          = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)

	toShift = regexp.MustCompile(`&|[^ -~]+`)
	shifted = regexp.MustCompile(`&[A-Za-z0-9+,]*-`)
)

// EncodeName spells a name in modified UTF-7 (RFC 3501 section 5.1.3).
func EncodeName(name string) string {
	return toShift.ReplaceAllStringFunc(name, func(run string) string {
		if run == "&" {
			return "&-"
		}
		wide, _ := utf16.NewEncoder().Bytes([]byte(run))
		return "&" + modifiedBase64.EncodeToString(wide) + "-"
	})
}

// DecodeName undoes [EncodeName]. Some programs write names as they are, so one
// that EncodeName cannot have made is returned unchanged.
func DecodeName(name string) string {
	decoded := shifted.ReplaceAllStringFunc(name, func(run string) string {
		if run == "&-" {
			return "&"
		}
		wide, _ := modifiedBase64.DecodeString(run[1 : len(run)-1])
		text, _ := utf16.NewDecoder().Bytes(wide)
		return string(text)
	})
	if EncodeName(decoded) != name {
		return name
	}
	return decoded
}
