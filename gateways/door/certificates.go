package door

import (
	"crypto/tls"
	"errors"
	"log/slog"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"time"
)

// Settings say where a program's certificate comes from: from files, by ACME,
// or, with neither, from the program itself.
type Settings struct {
	// CertFile has the chain and KeyFile its key, as PEM. They may be one file.
	// Changes to them count from the next handshake.
	CertFile, KeyFile string
	// ACME is nil unless the operator has accepted an authority's terms.
	ACME *ACME
	// Names are the hosts that clients connect to, with the mail host first.
	Names []string
	// Dir keeps the keys that the program makes. It is made if need be.
	Dir string
	Log *slog.Logger
}

// Certificates is what a program shows at its doors, with TLS 1.2 or later.
type Certificates struct {
	// Mail is for the mail protocols, and Web for HTTPS.
	Mail, Web *tls.Config
	// Fingerprint is set for a self-signed certificate, which users must compare.
	// It is the SHA-256 digest, as mail clients show it.
	Fingerprint string

	choose atomic.Pointer[chooser]
	issuer *issuer // nil without ACME
}

// Load returns the certificates. It uses no network.
func (s Settings) Load() (*Certificates, error) {
	switch {
	case (s.CertFile == "") != (s.KeyFile == ""):
		return nil, errors.New("a certificate file and a key file go together; give both")
	case s.CertFile != "" && s.ACME != nil:
		return nil, errors.New("there are both certificate files and ACME; choose one")
	case s.CertFile != "":
		pair, err := openPair(s.CertFile, s.KeyFile, s.Log)
		if err != nil {
			return nil, err
		}
		return showing(pair.current), nil
	case s.ACME != nil:
		return s.byACME()
	}
	own, err := selfSigned(filepath.Join(s.Dir, selfSignedFile), s.Names)
	if err != nil {
		return nil, err
	}
	certificates := showing(func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return &own, nil })
	certificates.Fingerprint = fingerprint(own)
	return certificates, nil
}

// chooser is a [tls.Config.GetCertificate].
type chooser func(*tls.ClientHelloInfo) (*tls.Certificate, error)

// Mail names no ALPN protocol, or a client that offers "imap" would be refused.
func showing(choose chooser) *Certificates {
	c := new(Certificates)
	c.choose.Store(&choose)
	c.Mail = &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: c.show}
	c.Web = &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: c.show, NextProtos: []string{"h2", "http/1.1"}}
	return c
}

func (c *Certificates) show(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	return (*c.choose.Load())(hello)
}

// Replace has the doors show another certificate from the next handshake on.
// Neither may be by ACME.
func (c *Certificates) Replace(next *Certificates) { c.choose.Store(next.choose.Load()) }

// Expiry returns when the first of the certificates ends, or the zero time while
// ACME has given none for the mail host. It uses no network.
func (c *Certificates) Expiry() time.Time {
	if c.issuer != nil {
		return c.issuer.expiry()
	}
	certificate, _ := c.show(nil) // Only ACME fails, or looks at the client.
	return certificate.Leaf.NotAfter
}

// Challenges wraps the handler of plain HTTP, on port 80, so that it answers
// ACME's http-01. Web answers tls-alpn-01, on port 443. Either one is enough.
func (c *Certificates) Challenges(next http.Handler) http.Handler {
	if c.issuer == nil {
		return next
	}
	return c.issuer.manager.HTTPHandler(next)
}

// Obtain gets what ACME has not issued yet, so that no client has to wait for
// it, and logs failures. Call it once the web doors are served. It can take
// minutes; renewal needs no call.
func (c *Certificates) Obtain() {
	if c.issuer != nil {
		c.issuer.obtain()
	}
}
