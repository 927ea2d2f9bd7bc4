package door

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.org/ums/internal/durable"
)

const selfSignedFile = "self-signed.pem"

// selfSigned returns the certificate at path, which it makes the first time. It
// is kept even if the names change, since clients have been told to trust it.
func selfSigned(path string, names []string) (tls.Certificate, error) {
	both, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		both, err = makeSelfSigned(path, names)
	}
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("keeping a self-signed certificate: %w", err)
	}
	certificate, err := tls.X509KeyPair(both, both)
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("%s is damaged: %w; remove it to get a new certificate", path, err)
	}
	return certificate, nil
}

// makeSelfSigned uses P-256, as few mail clients accept Ed25519.
func makeSelfSigned(path string, names []string) ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	names = slices.Concat(names, []string{"localhost", "127.0.0.1", "::1"})
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: names[0]},
		NotBefore:             time.Now().AddDate(0, 0, -1),
		NotAfter:              time.Now().AddDate(20, 0, 0),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
	}
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	public, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	both := slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: public}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
	)
	if err := durable.MkdirAll(filepath.Dir(path)); err != nil {
		return nil, err
	}
	return both, durable.WriteFile(path, both)
}

func fingerprint(certificate tls.Certificate) string {
	return strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(certificate.Certificate[0])), " ", ":")
}
