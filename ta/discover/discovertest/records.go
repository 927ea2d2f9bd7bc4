package discovertest

import (
	"net/http"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"example.org/ums/keys"
)

// Add publishes records of any type, written as in a zone file, until their
// names are withdrawn. Names are absolute, with or without a final dot:
//
//	internet.Add("b.example MX 10 mx.b.example", "mx.b.example A 127.0.0.1", `b.example TXT "v=spf1 mx -all"`)
func (i *Internet) Add(lines ...string) {
	i.t.Helper()
	i.mu.Lock()
	defer i.mu.Unlock()
	zone := dns.NewZoneParser(strings.NewReader(strings.Join(lines, "\n")+"\n"), ".", "")
	zone.SetDefaultTTL(0)
	for record, ok := zone.Next(); ok; record, ok = zone.Next() {
		name := keys.Domain(strings.TrimSuffix(strings.ToLower(record.Header().Name), "."))
		i.records[name] = append(i.records[name], record)
	}
	if err := zone.Err(); err != nil {
		i.t.Errorf("adding records: %v", err)
	}
}

// Serve gives host the address 127.0.0.1, and serves site under a certificate
// for that name. Unlike [Internet.Publish], it does not say that there is a TA.
func (i *Internet) Serve(host keys.Domain, site http.Handler) {
	i.t.Helper()
	i.Add(string(host) + " A 127.0.0.1")
	i.mu.Lock()
	defer i.mu.Unlock()
	i.sites[host] = site
}

// records answers every question with themselves.
type records []dns.RR

// ofKind returns copies, since writing a record changes it.
func (r records) ofKind(kind uint16) (found records) {
	for _, record := range r {
		repeats := func(other dns.RR) bool { return dns.IsDuplicate(record, other) }
		if record.Header().Rrtype == kind && !slices.ContainsFunc(found, repeats) {
			found = append(found, dns.Copy(record))
		}
	}
	return found
}

func (r records) ServeDNS(w dns.ResponseWriter, query *dns.Msg) {
	respond(w, query, dns.RcodeSuccess, r...)
}
