package door

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"
	"golang.org/x/time/rate"

	"example.org/ums/internal/durable"
	"example.org/ums/keys"
)

// ACME names an authority that issues certificates by RFC 8555.
type ACME struct {
	// Directory is the authority's URL, or empty for Let's Encrypt.
	Directory string
	// Email is where the authority may write, and may be empty.
	Email string
	// Dial, if set, makes the connections to it.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// issuer gets and renews one certificate for each name, and for no other.
type issuer struct {
	manager  *autocert.Manager
	names    []string
	log      *slog.Logger
	complain map[string]*rate.Sometimes // by name; the map is constant
}

func (s Settings) byACME() (*Certificates, error) {
	directory, err := url.Parse(cmp.Or(s.ACME.Directory, autocert.DefaultACMEDirectory))
	if err != nil || directory.Host == "" {
		return nil, fmt.Errorf("%q is not the URL of an ACME directory; write one like %s", s.ACME.Directory, autocert.DefaultACMEDirectory)
	}
	if len(s.Names) == 0 {
		return nil, errors.New("ACME needs a host name to ask for; give one")
	}
	i := &issuer{log: s.Log, complain: map[string]*rate.Sometimes{}}
	for _, name := range s.Names {
		host, err := keys.ParseDomain(name)
		if err != nil || !strings.Contains(string(host), ".") {
			return nil, fmt.Errorf("ACME cannot certify %q; give a full host name, like mail.example.org", name)
		}
		i.names = append(i.names, string(host))
		i.complain[string(host)] = &rate.Sometimes{Interval: time.Minute}
	}
	// Each authority has its own, so that a trial's certificates do not outlast it.
	cache := filepath.Join(s.Dir, "acme", directory.Hostname())
	if err := durable.MkdirAll(cache); err != nil {
		return nil, fmt.Errorf("keeping ACME's certificates: %w", err)
	}
	i.manager = &autocert.Manager{
		Prompt:     autocert.AcceptTOS,
		HostPolicy: autocert.HostWhitelist(i.names...),
		Cache:      autocert.DirCache(cache),
		Client:     &acme.Client{DirectoryURL: directory.String()},
		Email:      s.ACME.Email,
	}
	if s.ACME.Dial != nil {
		i.manager.Client.HTTPClient = &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: s.ACME.Dial, DisableKeepAlives: true}}
	}
	certificates := showing(i.choose)
	certificates.Web.NextProtos = append(certificates.Web.NextProtos, acme.ALPNProto)
	certificates.issuer = i
	return certificates, nil
}

// choose answers for the first name if the client gives none of ours, as many
// mail programs do.
func (i *issuer) choose(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	named := *hello
	if named.ServerName = strings.ToLower(hello.ServerName); !slices.Contains(i.names, named.ServerName) {
		named.ServerName = i.names[0]
	}
	certificate, err := i.manager.GetCertificate(&named)
	if err != nil && !slices.Contains(hello.SupportedProtos, acme.ALPNProto) {
		i.complain[named.ServerName].Do(func() {
			i.log.Error("no certificate by ACME; the name must lead to this server, on port 443 or 80", "name", named.ServerName, "error", err)
		})
	}
	return certificate, err
}

// obtain asks as a client that takes ECDSA, which nearly all do.
func (i *issuer) obtain() {
	for _, name := range i.names {
		hello := &tls.ClientHelloInfo{ServerName: name, CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256}}
		if certificate, err := i.choose(hello); err == nil {
			i.log.Info("have a certificate by ACME", "name", name, "expires", certificate.Leaf.NotAfter)
		}
	}
}

// expiry reads the manager's files, as asking the manager could start an order.
// A further name that has no certificate may be one that was never meant to lead here.
func (i *issuer) expiry() (first time.Time) {
	for n, name := range i.names {
		both, _ := i.manager.Cache.Get(context.Background(), name)
		certificate, err := tls.X509KeyPair(both, both)
		switch {
		case err != nil && n == 0:
			return time.Time{}
		case err == nil && (n == 0 || certificate.Leaf.NotAfter.Before(first)):
			first = certificate.Leaf.NotAfter
		}
	}
	return first
}
