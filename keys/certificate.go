package keys

import (
	"cmp"
	"fmt"
	"strings"

	"example.org/ums/internal/codec"
)

// Binding says whose an identity is, and which target agent says so.
type Binding struct {
	Version  Version  `cbor:"0,keyasint"`
	Address  Address  `cbor:"1,keyasint"`
	Identity Identity `cbor:"2,keyasint"`
	Issuer   Public   `cbor:"3,keyasint"`
}

// Certificate is a binding signed by its issuer. It is comparable, so a reader
// can remember those that it has checked.
type Certificate struct {
	Binding   `cbor:"1,keyasint"`
	Signature Signature `cbor:"2,keyasint"`
}

// Certify is how a target agent vouches for one of its users.
func Certify(issuer Signer, address Address, identity Identity) Certificate {
	binding := Binding{Version: Current, Address: address, Identity: identity, Issuer: issuer.Public()}
	return Certificate{binding, issuer.Sign("certificate", codec.Encode(binding))}
}

// Verify checks both signatures. It remains for the reader to decide whether
// the issuer speaks for the address's domain.
func (c Certificate) Verify() error {
	return cmp.Or(c.check(), c.Identity.Verify(), c.Issuer.Verify("certificate", codec.Encode(c.Binding), c.Signature))
}

func (c Certificate) check() error {
	if err := cmp.Or(c.Version.Check(), c.Identity.Version.Check(), c.Address.Check()); err != nil {
		return fmt.Errorf("%w certificate: %w", codec.ErrMalformed, err)
	}
	return nil
}

// License is how a target agent lets one of its users send as another address.
func License(issuer Signer, user, as Address) Signature {
	return issuer.Sign("licence", licence(user, as))
}

// Licensed reports whether a certificate's issuer has done that for its subject.
func (c Certificate) Licensed(as Address, signature Signature) bool {
	return as.Check() == nil && c.Issuer.Verify("licence", licence(c.Address, as), signature) == nil
}

func licence(user, as Address) []byte { return codec.Encode([]Address{user, as}) }

// Speaker is someone who can sign as the subject of a certificate.
type Speaker struct {
	Signer
	Certificate Certificate
	voice       Secret
}

// NewSpeaker pairs a certificate with the [Account.Voice] behind it.
func NewSpeaker(certificate Certificate, voice Secret) Speaker {
	return Speaker{Signer: voice.Signer(), Certificate: certificate, voice: voice}
}

// Derive returns a secret on which all of the speaker's devices agree.
func (s Speaker) Derive(label Label, context ...[]byte) Secret {
	return s.voice.Derive(label, context...)
}

// Fingerprint is a short form of a key for two people to compare aloud:
// 160 bits in eight groups.
func (p Public) Fingerprint() string {
	sum := Sum("fingerprint", p[:])
	return grouped(codec.Text(sum[:20]))
}

// grouped puts a dash after every fourth character but the last.
func grouped(text string) string {
	var groups []string
	for ; text != ""; text = text[4:] {
		groups = append(groups, text[:4])
	}
	return strings.Join(groups, "-")
}
