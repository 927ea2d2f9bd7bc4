package keys

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"time"
)

// TLSCertificate wraps the signer's key in a self-signed certificate. Only the
// key in it means anything: both ends pin keys and ignore names and dates.
func (s Signer) TLSCertificate() tls.Certificate { return s.NamedTLSCertificate("") }

// NamedTLSCertificate is TLSCertificate with a common name, by which the
// holder of the key says something of itself.
func (s Signer) NamedTLSCertificate(name string) tls.Certificate {
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: time.Unix(0, 0),
		NotAfter:  time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
		KeyUsage:  x509.KeyUsageDigitalSignature,
	}
	der := must(x509.CreateCertificate(rand.Reader, template, template, s.key.Public(), s.key))
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: s.key}
}

// PeerKey returns the key that the other end of a TLS connection presented.
func PeerKey(state tls.ConnectionState) (Public, error) {
	if len(state.PeerCertificates) == 0 {
		return Public{}, errors.New("no TLS certificate")
	}
	key, ok := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey)
	if !ok {
		return Public{}, errors.New("the TLS certificate holds no Ed25519 key")
	}
	return Public(key), Public(key).Check()
}
