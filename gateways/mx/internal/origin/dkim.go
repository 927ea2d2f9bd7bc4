package origin

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/emersion/go-msgauth/authres"
	"github.com/emersion/go-msgauth/dkim"

	"example.org/ums/gateways/mx/internal/header"
)

const (
	signatureField = "DKIM-Signature"
	maxSignatures  = 8 // RFC 6376 section 6.1
	// maxKeyRecord has room for an RSA key of 8192 bits.
	maxKeyRecord = 2048
	// The library searches the header once for each field that is signed, and
	// copies a run of empty lines once for each block of it. These bound the two.
	maxSearched = 32 << 20
	maxBlankRun = 256 << 10
)

// NeedsBody reports whether a message with this header has to be read to its end
// before it can be judged.
func NeedsBody(h header.Header) bool { return h.Count(signatureField) > 0 && affordable(h) }

func affordable(h header.Header) bool {
	var signed int64
	for field := range h.Fields() {
		if field.Is(signatureField) {
			signed += int64(bytes.Count(field.Value, []byte(":")) + 1)
		}
	}
	return !h.Cut && signed*int64(len(h.Raw)) <= maxSearched
}

func checkDKIM(ctx context.Context, dns resolver, m Message) []claim {
	unchecked := []claim{{result: authres.ResultPermError}}
	switch {
	case m.Header.Count(signatureField) == 0:
		return []claim{{result: authres.ResultNone}}
	case !affordable(m.Header):
		return unchecked
	}
	// The library wants an empty line, and one more at the end changes no hash.
	text := &blankLimit{Reader: io.MultiReader(m.Open(), strings.NewReader("\r\n"))}
	signatures, err := dkim.VerifyWithOptions(text, &dkim.VerifyOptions{
		MaxVerifications: maxSignatures,
		LookupTXT: func(name string) ([]string, error) {
			records, err := dns.LookupTXT(ctx, name)
			return slices.DeleteFunc(records, func(r string) bool { return len(r) > maxKeyRecord }), err
		},
	})
	if text.run > maxBlankRun || err != nil && !errors.Is(err, dkim.ErrTooManySignatures) {
		return unchecked
	}
	claims := make([]claim, len(signatures))
	for i, signature := range signatures {
		claims[i] = claim{canonical(signature.Domain), authres.ResultFail}
		switch {
		case dkim.IsTempFail(signature.Err):
			claims[i].result = authres.ResultTempError
		case dkim.IsPermFail(signature.Err) || claims[i].domain == "":
			claims[i].result = authres.ResultPermError
		case signature.Err == nil:
			claims[i].result = authres.ResultPass
		}
	}
	return claims
}

// blankLimit ends early at too long a run of white space. It gives no error,
// which would leave the library's goroutines waiting for ever.
type blankLimit struct {
	io.Reader
	run int
}

func (b *blankLimit) Read(p []byte) (int, error) {
	if b.run > maxBlankRun {
		return 0, io.EOF
	}
	n, err := b.Reader.Read(p)
	text := len(bytes.TrimRight(p[:n], " \t\r\n"))
	if text > 0 {
		b.run = 0
	}
	b.run += n - text
	return n, err
}
