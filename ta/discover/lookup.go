package discover

import (
	"context"

	"github.com/miekg/dns"
)

// LookUp returns the records of one type that DNS has at a name, following aliases.
// No records and no error say for certain that there are none. Unlike
// [Finder.Resolver], it never answers from this machine's hosts file.
func (f *Finder) LookUp(ctx context.Context, name string, kind uint16) ([]dns.RR, error) {
	return f.resolver.lookUp(ctx, dns.Fqdn(name), kind)
}
