// Package origin judges whether a message comes from where it says: by SPF (RFC
// 7208), DKIM (RFC 6376) and DMARC (RFC 7489).
//
// Call [Checker.Check]. It never fails, and its time and look-ups are bounded
// whatever the message and the DNS hold.
package origin

import (
	"context"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"

	"blitiri.com.ar/go/spf"
	"github.com/emersion/go-msgauth/authres"

	"example.org/ums/gateways/mx/internal/header"
)

// Checker makes the checks. A nil Resolver is the system's.
type Checker struct{ Resolver *net.Resolver }

// Message is a message, and what SMTP said of its source.
type Message struct {
	IP   netip.Addr
	Helo string
	// From is the envelope's sender, or empty for a report.
	From   string
	Header header.Header
	// Open reads the whole message. It is called only if [NeedsBody].
	Open func() io.Reader
}

// Action is what to do with a message. Of two, the greater prevails.
type Action int

// The actions.
const (
	Accept Action = iota
	Junk
	Defer // the DNS did not answer, and the fate of the message turns on it
	Reject
)

// Verdict is the outcome of the checks.
type Verdict struct {
	Action Action
	// Domain is the one whose policy led to a Defer or a Reject.
	Domain string
	// Vouched says that SPF or DKIM speaks for the domain of every author, whether
	// or not that has a policy.
	Vouched bool
	results []authres.Result
}

// Field returns the Authentication-Results field (RFC 8601) with its last CRLF.
// That of the zero Verdict says that nothing was checked.
func (v Verdict) Field(hostname string) string {
	value := strings.TrimSpace(authres.Format(hostname, v.results))
	if v.results != nil {
		value = strings.NewReplacer(" ; ", ";\r\n\t", "; ", ";\r\n\t").Replace(value)
	}
	return "Authentication-Results: " + value + "\r\n"
}

// claim is what SPF or one signature says of a domain. The domain is empty if
// what was given is none, so that no stranger's text reaches our header.
type claim struct {
	domain string
	result authres.ResultValue
}

// evidence is all that speaks for a message.
type evidence struct {
	spf  claim
	dkim []claim
}

// Check judges m.
func (c Checker) Check(ctx context.Context, m Message) Verdict {
	var (
		dns     = resolver{c.Resolver, m.IP}
		found   evidence
		lookups sync.WaitGroup
	)
	lookups.Go(func() { found.spf = checkSPF(ctx, dns, m) })
	authors, allRead := authorsOf(m.Header)
	policies := make([]policy, len(authors))
	for i, author := range authors {
		lookups.Go(func() { policies[i] = findPolicy(ctx, dns, author) })
	}
	found.dkim = checkDKIM(ctx, dns, m)
	lookups.Wait()

	v := Verdict{results: found.results(m)}
	if !allRead || found.spf.result == authres.ResultFail && !found.signed() {
		v.Action = Junk
	}
	// A reader may be shown any of the authors, so every one has to pass, and
	// the header speaks of the one that did worst (RFC 7489 section 6.6.1).
	worst, worstAction := &authres.DMARCResult{Value: authres.ResultNone}, Accept
	v.Vouched = allRead && len(authors) > 0
	for i, author := range authors {
		v.Vouched = v.Vouched && policies[i].finds(authres.ResultPass, author, found)
		result, action := policies[i].apply(author, found)
		if i == 0 || action > worstAction || action == worstAction && worst.Value == authres.ResultPass {
			worst, worstAction = &authres.DMARCResult{Value: result, From: author}, action
		}
	}
	if !allRead && worstAction == Accept {
		worst = &authres.DMARCResult{Value: authres.ResultPermError}
	}
	v.Action, v.Domain, v.results = max(v.Action, worstAction), worst.From, append(v.results, worst)
	return v
}

func (e evidence) signed() bool {
	for _, signature := range e.dkim {
		if signature.result == authres.ResultPass {
			return true
		}
	}
	return false
}

func (e evidence) results(m Message) []authres.Result {
	results := []authres.Result{&authres.SPFResult{Value: e.spf.result, From: e.spf.domain}}
	if m.From == "" {
		results[0] = &authres.SPFResult{Value: e.spf.result, Helo: e.spf.domain}
	}
	for _, signature := range e.dkim {
		results = append(results, &authres.DKIMResult{Value: signature.result, Domain: signature.domain})
	}
	return results
}

func checkSPF(ctx context.Context, dns resolver, m Message) claim {
	local, host := "postmaster", m.Helo // RFC 7208 section 2.4
	if at := strings.LastIndexByte(m.From, '@'); at >= 0 {
		// The library would cut the address at its first @.
		local, host = strings.ReplaceAll(m.From[:at], "@", "_"), m.From[at+1:]
	}
	domain := canonical(host)
	if !strings.Contains(domain, ".") { // RFC 7208 section 4.3
		return claim{domain, authres.ResultNone}
	}
	ctx, cancel := context.WithTimeout(ctx, spfTime)
	defer cancel()
	// The error only explains the result, and comes with a pass too.
	result, _ := spf.CheckHostWithSender(m.IP.AsSlice(), m.Helo, local+"@"+domain, spf.WithContext(ctx), spf.WithResolver(dns))
	return claim{domain, authres.ResultValue(result)}
}
