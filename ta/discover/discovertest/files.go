package discovertest

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"

	"example.org/ums/keys"
)

// CAFile writes the authority's certificate as a PEM file, for real processes
// to trust. Call it from the test's goroutine.
func (i *Internet) CAFile() string {
	i.t.Helper()
	return i.writePEM("ca.pem", "CERTIFICATE", i.authority.root.Leaf.Raw)
}

// Certificate returns one for these names, signed by the authority. Call it
// from the test's goroutine.
func (i *Internet) Certificate(names ...keys.Domain) tls.Certificate {
	i.t.Helper()
	certificate, err := i.authority.issue(names...)
	if err != nil {
		i.t.Fatalf("certifying %s: %v", names, err)
	}
	return *certificate
}

// CertificateFiles writes an [Internet.Certificate] and its key as PEM files.
func (i *Internet) CertificateFiles(names ...keys.Domain) (certFile, keyFile string) {
	i.t.Helper()
	certificate := i.Certificate(names...)
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	if err != nil {
		i.t.Fatalf("encoding the key of %s: %v", names, err)
	}
	return i.writePEM("cert.pem", "CERTIFICATE", certificate.Leaf.Raw), i.writePEM("key.pem", "PRIVATE KEY", key)
}

// writePEM returns the path of a new file that is removed when the test ends.
func (i *Internet) writePEM(name, kind string, der []byte) string {
	i.t.Helper()
	path := filepath.Join(i.t.TempDir(), name)
	if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
		i.t.Fatal(err)
	}
	return path
}
