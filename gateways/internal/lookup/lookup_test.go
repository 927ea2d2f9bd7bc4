package lookup_test

import (
	"testing"

	"github.com/miekg/dns"

	"example.org/ums/gateways/internal/lookup"
	"example.org/ums/ta/discover"
	"example.org/ums/ta/discover/discovertest"
)

func TestOnlyProofMakesANameAbsent(t *testing.T) {
	records := func(line string) []dns.RR {
		record, err := dns.NewRR(line)
		if err != nil {
			t.Fatal(err)
		}
		return []dns.RR{record}
	}
	text, alias := records(`a.example. TXT "yes"`), records("a.example. CNAME b.example.")
	referral, zone := records("example. NS ns.example."), records("example. SOA ns.example. root.example. 1 1 1 1 1")
	internet := discovertest.Start(t)
	resolver := lookup.Careful(discover.New(internet.Config()).Resolver())
	for name, c := range map[string]struct {
		recurses   bool
		code       int
		answer, ns []dns.RR
		want       string
	}{
		"an answer":              {answer: text, want: "found"},
		"no such name":           {recurses: true, code: dns.RcodeNameError, want: "absent"},
		"no such record":         {recurses: true, want: "absent"},
		"an alias of nothing":    {recurses: true, answer: alias, ns: zone, want: "absent"},
		"a lame server":          {want: "unknown"},
		"a lame server's denial": {code: dns.RcodeNameError, want: "unknown"},
		"a refusal":              {recurses: true, code: dns.RcodeRefused, want: "unknown"},
		"a referral":             {recurses: true, ns: referral, want: "unknown"},
		"an unfollowed alias":    {recurses: true, answer: alias, want: "unknown"},
	} {
		for _, network := range []string{"udp", "tcp"} {
			internet.Answer("a.example", dns.HandlerFunc(func(out dns.ResponseWriter, query *dns.Msg) {
				reply := new(dns.Msg).SetReply(query).SetEdns0(1232, false)
				if reply.Truncated = out.LocalAddr().Network() != network; !reply.Truncated {
					reply.RecursionAvailable, reply.Rcode, reply.Answer, reply.Ns = c.recurses, c.code, c.answer, c.ns
				}
				_ = out.WriteMsg(reply)
			}))
			got := "unknown"
			_, err := resolver.LookupTXT(t.Context(), "a.example.")
			if err == nil {
				got = "found"
			} else if lookup.Absent(err) {
				got = "absent"
			}
			if got != c.want {
				t.Errorf("%s, by %s: %s (%v), want %s", name, network, got, err, c.want)
			}
		}
	}
}
