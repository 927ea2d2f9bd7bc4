package doctor

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"example.org/ums/keys"
	"example.org/ums/ta/discover"
)

// Purpose is what a record is published for.
type Purpose string

// The purposes.
const (
	MX     Purpose = "MX"
	SPF    Purpose = "SPF"
	DKIM   Purpose = "DKIM"
	DMARC  Purpose = "DMARC"
	MTASTS Purpose = "MTA-STS"
	// Discovery is the SRV record that says whether a domain has a ums server.
	Discovery Purpose = "SRV"
	// Clients is an SRV record by which mail clients find a port.
	Clients Purpose = "client SRV"
	// Alias is a further name for the host.
	Alias Purpose = "alias"
)

// Record is one that should be in DNS.
type Record struct {
	Purpose     Purpose
	Domain      keys.Domain
	Name, Value string
	// Line is the record as a zone file has it.
	Line string
}

func (r Record) check() check { return check{DNS, string(r.Purpose) + " " + r.Name} }

// publish is a finding that publishing the record would mend.
func (r Record) publish(verdict Verdict, format string, args ...any) Finding {
	return r.check().found(verdict, format, args...).mend("publish: %s", r.Line)
}

func (c check) unanswered(err error) Finding {
	return c.found(Failure, "DNS does not answer: %v", err).mend("try again; if it stays so, check the name's name servers, and resolver under [discovery] or /etc/resolv.conf")
}

func (e *examination) dnsProbes() (probes []probe) {
	if e.sendsDirectly() || slices.ContainsFunc(e.Listeners, func(l Listener) bool { return l.Public != 0 }) {
		probes = append(probes, e.host)
	}
	checks := map[Purpose]func(context.Context, Record) Finding{
		MX: e.mx, SPF: e.spf, DKIM: e.dkim, DMARC: e.dmarc, MTASTS: e.mtaSTS, Discovery: e.discovery, Clients: e.clients, Alias: e.alias,
	}
	for _, r := range e.Records {
		probes = append(probes, one(func(ctx context.Context) Finding { return checks[r.Purpose](ctx, r) }))
	}
	return probes
}

func (e *examination) sendsDirectly() bool { return e.Relay != nil && e.Relay.Smarthost.Address == "" }

// addresses returns what DNS has for a host, or the first few of them.
func (e *examination) addresses(ctx context.Context, host string) ([]string, error) {
	const most = 8
	found, err := e.resolver().LookupIPAddr(ctx, host)
	var all []string
	for _, address := range found {
		all = append(all, address.String())
	}
	slices.Sort(all)
	return all[:min(len(all), most)], err
}

// host checks the host name's addresses, and the way back from those that send mail.
func (e *examination) host(ctx context.Context) []Finding {
	c := check{DNS, "address " + string(e.Hostname)}
	addresses, err := e.addresses(ctx, string(e.Hostname))
	switch {
	case err != nil:
		return []Finding{c.unanswered(err)}
	case len(addresses) == 0:
		return []Finding{c.found(Failure, "the name has no address").mend("give it an A record for this machine, and an AAAA record if that has IPv6; or set hostname")}
	}
	findings := []Finding{c.found(OK, "%s", strings.Join(addresses, ", "))}
	if e.sendsDirectly() {
		findings = append(findings, each(addresses, func(address string) Finding { return e.reverse(ctx, address) })...)
	}
	return findings
}

func (e *examination) reverse(ctx context.Context, address string) Finding {
	const mend = "ask whoever provides the address for a PTR record that names %s, or send through a smarthost"
	c := check{DNS, "PTR " + address}
	switch names, err := e.resolver().LookupAddr(ctx, address); {
	case err != nil:
		return c.unanswered(err)
	case len(names) == 0:
		return c.found(Failure, "there is none, so large providers refuse mail from this address").mend(mend, e.Hostname)
	case !slices.Contains(names, string(e.Hostname)):
		return c.found(Warning, "it names %s, which counts against mail from %s", names[0], e.Hostname).mend(mend, e.Hostname)
	}
	return c.found(OK, "%s", e.Hostname)
}

// alias takes address records for as good as a CNAME.
func (e *examination) alias(ctx context.Context, r Record) Finding {
	theirs, err := e.addresses(ctx, r.Name)
	if err != nil {
		return r.check().unanswered(err)
	}
	ours, err := e.addresses(ctx, string(e.Hostname))
	switch {
	case err != nil:
		return r.check().unanswered(err)
	case len(theirs) == 0:
		return r.publish(Warning, "the name has no address")
	case slices.ContainsFunc(theirs, func(address string) bool { return !slices.Contains(ours, address) }):
		return r.publish(Warning, "it leads to %s, and %s does not", strings.Join(theirs, ", "), e.Hostname)
	}
	return r.check().found(OK, "it leads to %s", e.Hostname)
}

func (e *examination) clients(ctx context.Context, r Record) Finding {
	fields := strings.Fields(r.Value) // priority, weight, port and target
	want := net.JoinHostPort(bare(fields[3]), fields[2])
	found, err := lookUp(ctx, e.resolver(), r.Name, dns.TypeSRV, func(srv *dns.SRV) string { return at(bare(srv.Target), srv.Port) })
	switch {
	case err != nil:
		return r.check().unanswered(err)
	case !slices.Contains(found, want):
		return r.publish(Warning, "no record names %s, so some mail clients must be set up by hand", want)
	}
	return r.check().found(OK, "%s", want)
}

// discovery looks for the server as another would.
func (e *examination) discovery(ctx context.Context, r Record) Finding {
	c := r.check()
	targets, err := lookUp(ctx, e.resolver(), r.Name, dns.TypeSRV, func(srv *dns.SRV) string { return srv.Target })
	announced := slices.ContainsFunc(targets, func(target string) bool { return target != "." })
	const where = "https://%s" + discover.Path
	switch {
	case err != nil:
		return c.unanswered(err)
	case r.Domain != e.Domain && announced:
		return r.publish(Failure, "it announces a ums server, which a further domain has not, so mail from other ums servers waits")
	case r.Domain != e.Domain:
		return c.found(OK, "it announces no ums server, as a further domain should")
	case !announced:
		return c.found(Warning, "there is none, so ums servers without your peer link send unsealed, and your users' mail to them waits").
			mend("set enabled = false under [discovery]; or serve "+where+" by listen under [web] and a certificate, and then publish: %s", r.Domain, r.Line)
	case !e.running():
		return c.found(Skipped, "it is published; the document is not fetched while the server is stopped").mend("start the server")
	}
	found, err := e.own.Find(ctx, r.Domain)
	own := e.State.Link
	switch {
	case errors.Is(err, discover.ErrNoAgent):
		return r.publish(Warning, "only some name servers have it yet")
	case err != nil:
		cause, _, _ := strings.Cut(err.Error(), "; ") // The rest is advice to strangers.
		return c.found(Failure, "it is published, and mail from other ums servers waits: %s", cause).
			mend("have "+where+" lead to this server's web port, with a valid certificate and no redirect; or withdraw the record", r.Domain)
	case found.Key != own.Key:
		return c.found(Failure, "the document has the key %.12s, and this server's is %.12s", found.Key, own.Key).
			mend("have "+where+" lead to this server's web port, or replace the copy that is served there", r.Domain)
	case !slices.Equal(found.Endpoints, own.Endpoints):
		return c.found(Warning, "the document says %s, and this server advertises %s", strings.Join(found.Endpoints, " "), strings.Join(own.Endpoints, " ")).
			mend("replace the copy at "+where+" with what this server's web port serves", r.Domain)
	}
	return c.found(OK, "the document has this server's key and addresses")
}
