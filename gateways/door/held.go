package door

import (
	"cmp"
	"crypto/tls"
	"net/url"
	"path/filepath"

	"golang.org/x/crypto/acme/autocert"
)

// Held returns the certificate that the files or ACME have given for a name, as it is
// on disk. It makes and asks for nothing; one that ACME has yet to issue does not exist.
func (s Settings) Held(name string) (tls.Certificate, error) {
	if s.ACME == nil {
		return tls.LoadX509KeyPair(s.CertFile, s.KeyFile)
	}
	directory, err := url.Parse(cmp.Or(s.ACME.Directory, autocert.DefaultACMEDirectory))
	if err != nil {
		return tls.Certificate{}, err
	}
	both := filepath.Join(s.Dir, "acme", directory.Hostname(), name)
	return tls.LoadX509KeyPair(both, both)
}
