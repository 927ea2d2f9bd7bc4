package origin

import (
	"context"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"

	"example.org/ums/gateways/internal/lookup"
)

const (
	lookupTime = 10 * time.Second
	spfTime    = 20 * time.Second // RFC 7208 section 4.6.4
	// maxNames bounds the names of one address that are followed up.
	maxNames = 3
)

// resolver asks for names as they are, never under the machine's search domains.
// Its errors are of two kinds: the name has no such record, or it is not known
// whether it has. The libraries would take some failures, such as a refusal by
// the server, for the first kind.
type resolver struct {
	*net.Resolver
	client netip.Addr
}

func lookUp[T any](ctx context.Context, name string, ask func(context.Context, string) ([]T, error)) ([]T, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	records, err := ask(ctx, strings.TrimSuffix(name, ".")+".")
	if err == nil || len(records) > 0 {
		return records, nil
	}
	return nil, &net.DNSError{Err: err.Error(), Name: name, IsNotFound: lookup.Absent(err), IsTemporary: !lookup.Absent(err)}
}

func (r resolver) LookupTXT(ctx context.Context, name string) ([]string, error) {
	return lookUp(ctx, name, r.Resolver.LookupTXT)
}

func (r resolver) LookupMX(ctx context.Context, name string) ([]*net.MX, error) {
	return lookUp(ctx, name, r.Resolver.LookupMX)
}

// LookupIPAddr goes by the client's family (RFC 7208 section 5), or an answer for
// the other would hide its failure. The other only shows that the name is not void.
func (r resolver) LookupIPAddr(ctx context.Context, name string) (addresses []net.IPAddr, _ error) {
	ask := func(family string) ([]net.IP, error) {
		return lookUp(ctx, name, func(ctx context.Context, name string) ([]net.IP, error) { return r.LookupIP(ctx, family, name) })
	}
	own, other := "ip4", "ip6"
	if r.client.Is6() {
		own, other = other, own
	}
	found, err := ask(own)
	if lookup.Absent(err) {
		if found, _ = ask(other); len(found) > 0 {
			err = nil
		}
	}
	for _, ip := range found {
		addresses = append(addresses, net.IPAddr{IP: ip})
	}
	return addresses, err
}

// Name returns a name of ip that leads back to it (RFC 8601 section 3), or "".
func (c Checker) Name(ctx context.Context, ip netip.Addr) string {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	dns := resolver{c.Resolver, ip}
	names, _ := dns.LookupAddr(ctx, ip.String()) // A failure leaves the address nameless.
	for _, name := range names[:min(len(names), maxNames)] {
		addresses, _ := dns.LookupIPAddr(ctx, name)
		if slices.ContainsFunc(addresses, func(a net.IPAddr) bool { return a.IP.Equal(ip.AsSlice()) }) {
			return canonical(name)
		}
	}
	return ""
}

// These are laxer than the rules for our own domains: were x_y.example.org no
// domain, it would escape the policy of example.org.
var (
	domainProfile = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))
	domainPattern = regexp.MustCompile(`^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`)
)

const maxDomain = 253

// canonical returns a domain in lower-case ASCII, or "" if text is none.
func canonical(text string) string {
	if len(text) > 4*maxDomain {
		return ""
	}
	ascii, err := domainProfile.ToASCII(text)
	if ascii = strings.TrimSuffix(ascii, "."); err != nil || len(ascii) > maxDomain || !domainPattern.MatchString(ascii) {
		return ""
	}
	return ascii
}

// organisation returns the organisational domain (RFC 7489 section 3.2).
func organisation(domain string) string {
	if registered, err := publicsuffix.EffectiveTLDPlusOne(domain); err == nil {
		return registered
	}
	return domain
}
