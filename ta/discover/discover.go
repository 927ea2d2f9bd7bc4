// Package discover finds the target agent (TA) of a domain, and dials it
// without letting a stranger point us at our own network.
//
// An SRV record at _ums._tcp.DOMAIN says that there is a TA, and the document
// at https://DOMAIN/.well-known/ums says where, and with what key. Start with
// [New] and [Finder.Find]; [Handler] serves the document.
//
// Only [ErrNoAgent] means that a domain has no TA. Since that permits unsealed
// mail, every doubt is some other error, and worth a later try.
package discover

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"

	"example.org/ums/keys"
)

// ErrNoAgent marks a domain of which DNS says for certain that it has no TA.
var ErrNoAgent = errors.New("the domain has no ums server")

// Config says how a [Finder] reaches the network. The zero value suits a
// server on the public internet.
type Config struct {
	// Resolver is the HOST:PORT of a DNS server; empty means the system's.
	Resolver string
	// Allow lists non-public ranges that may be dialled all the same.
	Allow []netip.Prefix
	// Roots vouch for the sites that serve documents; nil means the system's.
	Roots *x509.CertPool
	// HTTPSPort is where documents are fetched; 0 means 443.
	HTTPSPort uint16
}

// Finder looks up and dials other TAs. It is safe for concurrent use, and
// keeps no answer or connection between calls, so it needs no closing.
type Finder struct {
	resolver  resolver
	guarded   net.Dialer
	trusted   net.Dialer
	https     *http.Transport
	httpsPort uint16
}

// New returns a Finder. It does not touch the network.
func New(c Config) *Finder {
	f := &Finder{resolver: resolver(c.Resolver), httpsPort: c.HTTPSPort}
	f.trusted = net.Dialer{Resolver: f.resolver.forDialer(), Timeout: dialTimeout}
	f.guarded = f.trusted
	f.guarded.Control = guard{allow: slices.Clone(c.Allow)}.control
	f.https = f.newTransport(c.Roots)
	return f
}

// Resolver asks the name server that the Finder does.
func (f *Finder) Resolver() *net.Resolver { return f.trusted.Resolver }

// Find asks DNS whether domain has a TA, and then the domain's site where it
// is. Any error but [ErrNoAgent] leaves the question open.
//
// The endpoints are a stranger's word: dial them with [Finder.DialGuarded].
func (f *Finder) Find(ctx context.Context, domain keys.Domain) (Record, error) {
	if err := domain.Check(); err != nil {
		return Record{}, err
	}
	if err := f.resolver.confirmAgent(ctx, domain); err != nil {
		return Record{}, err
	}
	url := f.documentURL(domain)
	data, err := f.fetch(ctx, url)
	if err != nil {
		return Record{}, fmt.Errorf("fetching %s: %w", url, err)
	}
	record, err := decodeDocument(data, domain)
	if err != nil {
		return Record{}, fmt.Errorf("reading %s: %w; ask its operator to correct it", url, err)
	}
	return record, nil
}
