package discovertest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"testing"
	"time"

	"example.org/ums/keys"
)

// validity is how long before and after its making a certificate holds: long
// enough for a test that moves its clock.
const validity = 365 * 24 * time.Hour

// authority is a certificate authority that lives as long as one test.
type authority struct{ root *tls.Certificate }

func newAuthority(t testing.TB) *authority {
	t.Helper()
	root, err := newCertificate(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "discovertest authority"},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	}, nil)
	if err != nil {
		t.Fatalf("making the certificate authority: %v", err)
	}
	return &authority{root: root}
}

func (a *authority) pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(a.root.Leaf)
	return pool
}

func (a *authority) issue(domains ...keys.Domain) (*tls.Certificate, error) {
	var names []string
	for _, domain := range domains {
		names = append(names, string(domain))
	}
	return newCertificate(&x509.Certificate{
		DNSNames:    names,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, a.root)
}

// newCertificate certifies a fresh key, which signs for itself if issuer is nil.
func newCertificate(template *x509.Certificate, issuer *tls.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-validity), time.Now().Add(validity)
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, nil
}
