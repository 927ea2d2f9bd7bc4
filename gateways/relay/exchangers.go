package relay

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"

	"example.org/ums/gateways/internal/lookup"
	"example.org/ums/gateways/relay/mtasts"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// maxHosts is how many of a domain's mail exchangers one try may visit.
const maxHosts = 5

// exchangers returns the hosts that a domain's DNS names and its policy allows.
func (c *Carrier) exchangers(ctx context.Context, domain keys.Domain) ([]host, error) {
	records, err := c.lookUp(ctx, domain)
	if err != nil {
		return nil, err
	}
	// RFC 5321, section 5.1: only a better host than this one brings mail closer.
	isSelf := func(mx *net.MX) bool { return hostName(mx) == string(c.config.Hostname) }
	if i := slices.IndexFunc(records, isSelf); i >= 0 {
		own := records[i].Pref
		if records = slices.DeleteFunc(records, func(mx *net.MX) bool { return mx.Pref >= own }); len(records) == 0 {
			return nil, loopsBack(string(domain))
		}
	}
	policy, err := c.policies.Policy(ctx, domain)
	if err != nil {
		return nil, failure(wire.Unavailable, "4.7.0", "finding the MTA-STS policy of %s: %v", domain, err)
	}
	strict := policy.Mode == mtasts.Enforce
	var hosts []host
	for _, mx := range records {
		if name := hostName(mx); len(hosts) < maxHosts && (!strict || policy.Lists(name)) {
			address := net.JoinHostPort(name, strconv.Itoa(int(c.config.SMTPPort)))
			hosts = append(hosts, host{address: address, dial: c.config.DialGuarded, stranger: true, verify: strict})
		}
	}
	if len(hosts) == 0 {
		return nil, failure(wire.Unavailable, "4.7.5", "the MTA-STS policy of %s lists none of its mail servers", domain)
	}
	return hosts, nil
}

// lookUp returns at least one record, by preference and shuffled within one.
func (c *Carrier) lookUp(ctx context.Context, domain keys.Domain) ([]*net.MX, error) {
	records, err := c.config.Resolver.LookupMX(ctx, string(domain)+".")
	if len(records) == 0 {
		if err != nil && !lookup.Absent(err) {
			return nil, lookUpFailed(domain, err)
		}
		return c.implicit(ctx, domain)
	}
	if records = slices.DeleteFunc(records, func(mx *net.MX) bool { return mx.Host == "." }); len(records) == 0 {
		return nil, failure(wire.NotFound, "5.1.10", "%s says that it takes no mail; check the address", domain) // RFC 7505
	}
	return records, nil
}

// implicit makes a domain with no MX its own exchanger, if it has an address
// (RFC 5321, section 5.1). It asks for each family apart, since one answer of
// "none" would hide the other's failure.
func (c *Carrier) implicit(ctx context.Context, domain keys.Domain) ([]*net.MX, error) {
	verdict := failure(wire.NotFound, "5.1.2", "%s does not exist, or has no mail server; check the address", domain)
	for _, family := range []string{"ip4", "ip6"} {
		_, err := c.config.Resolver.LookupNetIP(ctx, family, string(domain)+".")
		if err == nil {
			return []*net.MX{{Host: string(domain)}}, nil
		}
		if !lookup.Absent(err) {
			verdict = lookUpFailed(domain, err)
		}
	}
	return nil, verdict
}

func hostName(mx *net.MX) string { return strings.ToLower(strings.TrimSuffix(mx.Host, ".")) }

// lookUpFailed leaves out the name server that package net blames, which is the
// system's even when another was asked.
func lookUpFailed(domain keys.Domain, err error) *wire.Error {
	reason := err.Error()
	if cause, ok := errors.AsType[*net.DNSError](err); ok {
		reason = cause.Err
	}
	return failure(wire.Unavailable, "4.4.3", "looking up the mail servers of %s: %s", domain, reason)
}

func loopsBack(name string) *wire.Error {
	return failure(wire.Invalid, "5.4.6", "mail for %s leads back to this server, which does not take it; tell the postmaster", name)
}
