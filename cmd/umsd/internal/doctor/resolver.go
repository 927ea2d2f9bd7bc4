package doctor

import (
	"context"
	"net"
	"strings"

	"github.com/miekg/dns"

	"example.org/ums/ta/discover"
)

// resolver sees names as the rest of the world does. Package net would answer from the
// hosts file, where Debian gives a machine's own name the address 127.0.1.1.
//
// It is an spf.DNSResolver. No records and no error say that there are none.
type resolver struct{ finder *discover.Finder }

func (e *examination) resolver() resolver { return resolver{e.own} }

// lookUp returns something of each record of one type.
func lookUp[R dns.RR, T any](ctx context.Context, r resolver, name string, kind uint16, value func(R) T) ([]T, error) {
	records, err := r.finder.LookUp(ctx, name, kind)
	var values []T
	for _, record := range records {
		if typed, ok := record.(R); ok {
			values = append(values, value(typed))
		}
	}
	return values, err
}

func (r resolver) LookupTXT(ctx context.Context, name string) ([]string, error) {
	return lookUp(ctx, r, name, dns.TypeTXT, func(txt *dns.TXT) string { return strings.Join(txt.Txt, "") })
}

func (r resolver) LookupMX(ctx context.Context, name string) ([]*net.MX, error) {
	return lookUp(ctx, r, name, dns.TypeMX, func(mx *dns.MX) *net.MX { return &net.MX{Host: bare(mx.Mx), Pref: mx.Preference} })
}

func (r resolver) LookupIPAddr(ctx context.Context, host string) ([]net.IPAddr, error) {
	four, err := lookUp(ctx, r, host, dns.TypeA, func(a *dns.A) net.IPAddr { return net.IPAddr{IP: a.A} })
	if err != nil {
		return nil, err
	}
	six, err := lookUp(ctx, r, host, dns.TypeAAAA, func(a *dns.AAAA) net.IPAddr { return net.IPAddr{IP: a.AAAA} })
	return append(four, six...), err
}

func (r resolver) LookupAddr(ctx context.Context, address string) ([]string, error) {
	name, err := dns.ReverseAddr(address)
	if err != nil {
		return nil, err
	}
	return lookUp(ctx, r, name, dns.TypePTR, func(ptr *dns.PTR) string { return bare(ptr.Ptr) })
}

// bare spells a name as the settings do.
func bare(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }
