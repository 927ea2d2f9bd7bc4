// Package discovertest is a small internet for tests: a real DNS server and a
// real HTTPS server with its own certificate authority, both on loopback.
//
// Call [Start], [Internet.Publish] a domain, and give [Internet.Config] to the
// code under test. For mail, [Internet.Add] records and [Internet.Serve] sites.
// No question is ever passed on to another server.
package discovertest

import (
	"net/http"
	"net/netip"
	"sync"
	"testing"

	"github.com/miekg/dns"

	"example.org/ums/keys"
	"example.org/ums/ta/discover"
)

// anyPort is where the servers listen.
const anyPort = "127.0.0.1:0"

// Internet holds domains that a test may change at any time, from any
// goroutine. Every name is NXDOMAIN until it is published.
type Internet struct {
	t         testing.TB
	authority *authority
	resolver  string
	httpsPort uint16

	mu      sync.Mutex // guards zones, records and sites
	records map[keys.Domain]records
	zones   map[keys.Domain]dns.Handler
	sites   map[keys.Domain]http.Handler
}

// Start runs both servers on free ports until the test ends.
func Start(t testing.TB) *Internet {
	t.Helper()
	i := &Internet{
		t:         t,
		authority: newAuthority(t),
		zones:     map[keys.Domain]dns.Handler{},
		records:   map[keys.Domain]records{},
		sites:     map[keys.Domain]http.Handler{},
	}
	i.resolver = i.startDNS()
	i.httpsPort = i.startHTTPS()
	return i
}

// Config makes a [discover.Finder] use this internet, and lets it dial loopback.
func (i *Internet) Config() discover.Config {
	return discover.Config{
		Resolver:  i.resolver,
		Allow:     []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")},
		Roots:     i.authority.pool(),
		HTTPSPort: i.httpsPort,
	}
}

// Publish gives domain an SRV record and the address 127.0.0.1, and serves
// site under a certificate for that name. It replaces whatever was there.
func (i *Internet) Publish(domain keys.Domain, site http.Handler) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.zones[domain] = publishedZone{domain: domain, port: i.httpsPort}
	i.sites[domain] = site
}

// Withdraw makes domain NXDOMAIN again, and takes its site down.
func (i *Internet) Withdraw(domain keys.Domain) {
	i.mu.Lock()
	defer i.mu.Unlock()
	delete(i.zones, domain)
	delete(i.records, domain)
	delete(i.sites, domain)
}

// Break makes domain SERVFAIL until it is published or withdrawn.
func (i *Internet) Break(domain keys.Domain) {
	i.Answer(domain, failWith(dns.RcodeServerFailure))
}

// Answer hands the questions about domain and its SRV name to zone, until the
// domain is published or withdrawn.
func (i *Internet) Answer(domain keys.Domain, zone dns.Handler) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.zones[domain] = zone
}
