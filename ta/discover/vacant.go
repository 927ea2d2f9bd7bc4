package discover

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"

	"example.org/ums/keys"
)

// privatePatience is how long to wait for word of a name that public DNS cannot have.
const privatePatience = 3 * time.Second

// privateZones are never delegated in public DNS.
var privateZones = []string{"example", "test", "invalid", "localhost", "local", "internal", "alt", "home.arpa"}

// Vacant reports whether DNS has nothing by which a domain could get mail or say that
// it takes none: no SRV record of a TA, no MX, and no address. An error leaves that
// open. For a name that only a private server could know, no answer is as good as none.
func (f *Finder) Vacant(ctx context.Context, domain keys.Domain) (bool, error) {
	if err := domain.Check(); err != nil {
		return false, err
	}
	asking, private := ctx, isPrivate(domain)
	if private {
		var cancel context.CancelFunc
		asking, cancel = context.WithTimeout(ctx, privatePatience)
		defer cancel()
	}
	var doubt error
	for _, kind := range []uint16{dns.TypeSRV, dns.TypeMX, dns.TypeA, dns.TypeAAAA} {
		name := string(domain)
		if kind == dns.TypeSRV {
			name = SRVPrefix + name
		}
		switch found, err := f.resolver.lookUp(asking, name+".", kind); {
		case len(found) > 0:
			return false, nil
		case err != nil:
			doubt = fmt.Errorf("looking up %s: %w; try later, or check discovery.resolver", name, err)
		}
		if doubt != nil && !private {
			return false, doubt
		}
	}
	return ctx.Err() == nil, ctx.Err()
}

func isPrivate(domain keys.Domain) bool {
	return slices.ContainsFunc(privateZones, func(zone string) bool { return strings.HasSuffix("."+string(domain), "."+zone) })
}
