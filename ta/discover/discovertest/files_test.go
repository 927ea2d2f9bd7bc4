package discovertest_test

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"testing"

	"example.org/ums/ta/discover/discovertest"
)

func TestCertificateFilesChainToTheCAFile(t *testing.T) {
	internet := discovertest.Start(t)
	authority, err := os.ReadFile(internet.CAFile())
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(authority) || !roots.Equal(internet.Config().Roots) {
		t.Fatal("the file does not hold the authority that Config trusts")
	}
	certificate, err := tls.LoadX509KeyPair(internet.CertificateFiles("a.example"))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"a.example": true, "b.example": false} {
		if _, err := certificate.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: name}); (err == nil) != want {
			t.Errorf("%s: got %v, want valid = %t", name, err, want)
		}
	}
}
