package discover_test

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"

	"example.org/ums/ta/discover"
)

const (
	offer    = "_ums._tcp.a.example. SRV 0 0 443 a.example."
	denial   = "_ums._tcp.a.example. SRV 0 0 0 ."
	alias    = "_ums._tcp.a.example. CNAME _ums._tcp.b.example."
	soa      = "a.example. SOA ns.a.example. admin.a.example. 1 1 1 1 1"
	referral = "a.example. NS ns.a.example."
)

// reply is what a name server says to the SRV question.
type reply struct {
	rcode                               int
	authoritative, recursive, truncated bool
	answer, authority                   []string
	about                               string // a name to echo in place of the one asked
}

// zone gives the reply, with an EDNS record, and loopback as the address.
func (r reply) zone(t *testing.T) dns.HandlerFunc {
	return func(w dns.ResponseWriter, query *dns.Msg) {
		m := new(dns.Msg).SetReply(query).SetEdns0(1232, false)
		switch query.Question[0].Qtype {
		case dns.TypeA:
			m.Answer = parseRecords(t, []string{"a.example. A 127.0.0.1"})
		case dns.TypeSRV:
			m.Rcode, m.Authoritative, m.RecursionAvailable, m.Truncated = r.rcode, r.authoritative, r.recursive, r.truncated
			m.Answer, m.Ns = parseRecords(t, r.answer), parseRecords(t, r.authority)
			if r.about != "" {
				m.Question[0].Name = r.about
			}
		}
		if err := w.WriteMsg(m); err != nil {
			t.Error(err)
		}
	}
}

func parseRecords(t *testing.T, lines []string) []dns.RR {
	var records []dns.RR
	for _, line := range lines {
		parsed, err := dns.NewRR(line)
		if err != nil {
			t.Error(err)
			return nil
		}
		records = append(records, parsed)
	}
	return records
}

// finderTold returns a finder for which the site is up and zone answers DNS.
func finderTold(t *testing.T, zone dns.HandlerFunc) *discover.Finder {
	t.Helper()
	internet, finder := published(t)
	internet.Answer(domain, zone)
	return finder
}

func TestAnswersThatMeanAnAgent(t *testing.T) {
	for name, r := range map[string]reply{
		"a record":           {answer: []string{offer}},
		"behind an alias":    {answer: []string{alias, "_ums._tcp.b.example. SRV 0 0 443 b.example."}},
		"beside a denial":    {answer: []string{denial, offer}},
		"pointing elsewhere": {answer: []string{"_ums._tcp.a.example. SRV 0 0 1 b.example."}},
	} {
		t.Run(name, func(t *testing.T) { wantRecord(t, finderTold(t, r.zone(t)), record) })
	}
}

func TestAnswersThatMeanNoAgent(t *testing.T) {
	for name, r := range map[string]reply{
		"no such name":           {recursive: true, rcode: dns.RcodeNameError},
		"no data by recursion":   {recursive: true},
		"no data with authority": {authoritative: true, authority: []string{soa, referral}},
		"an alias to no data":    {recursive: true, answer: []string{alias}, authority: []string{soa}},
		"the target is a dot":    {recursive: true, answer: []string{denial}},
	} {
		t.Run(name, func(t *testing.T) { wantNoAgent(t, finderTold(t, r.zone(t))) })
	}
}

func TestAnswersThatSettleNothing(t *testing.T) {
	for name, r := range map[string]reply{
		"server failure":      {recursive: true, rcode: dns.RcodeServerFailure},
		"refused":             {recursive: true, rcode: dns.RcodeRefused},
		"an extended code":    {recursive: true, rcode: 4000},
		"lame and empty":      {},
		"lame, no such name":  {rcode: dns.RcodeNameError},
		"a referral":          {recursive: true, authority: []string{referral}},
		"an unfollowed alias": {authoritative: true, answer: []string{alias}},
		"cut short over TCP":  {recursive: true, truncated: true},
		"another question":    {recursive: true, rcode: dns.RcodeNameError, about: "b.example."},
	} {
		t.Run(name, func(t *testing.T) { wantTemporary(t, finderTold(t, r.zone(t)), "discovery.resolver") })
	}
}

func TestGarbledAnswerSettlesNothing(t *testing.T) {
	wantTemporary(t, finderTold(t, func(w dns.ResponseWriter, _ *dns.Msg) {
		if _, err := w.Write([]byte("?")); err != nil {
			t.Error(err)
		}
	}), "discovery.resolver")
}

func TestTruncatedAnswerIsAskedForByTCP(t *testing.T) {
	wantRecord(t, finderTold(t, func(w dns.ResponseWriter, query *dns.Msg) {
		if _, udp := w.RemoteAddr().(*net.UDPAddr); udp {
			reply{recursive: true, truncated: true}.zone(t)(w, query)
			return
		}
		reply{answer: []string{offer}}.zone(t)(w, query)
	}), record)
}

func TestFailedQuestionIsAskedAgain(t *testing.T) {
	var asked atomic.Bool
	wantRecord(t, finderTold(t, func(w dns.ResponseWriter, query *dns.Msg) {
		if !asked.Swap(true) {
			reply{rcode: dns.RcodeServerFailure}.zone(t)(w, query)
			return
		}
		reply{answer: []string{offer}}.zone(t)(w, query)
	}), record)
}

func TestSilenceSettlesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	finder := finderTold(t, func(dns.ResponseWriter, *dns.Msg) { cancel() })
	if _, err := finder.Find(ctx, domain); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}

	expired, release := context.WithDeadline(t.Context(), time.Time{})
	defer release()
	if _, err := finder.Find(expired, domain); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the time-out", err)
	}
}
