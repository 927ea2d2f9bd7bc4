package origin

import (
	"cmp"
	"context"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/emersion/go-msgauth/authres"

	"example.org/ums/gateways/internal/lookup"
)

// policy is what a domain asks for mail that fails DMARC in its name.
type policy struct {
	published bool
	// unknown says that the DNS did not tell whether there is one.
	unknown bool

	action                Action
	percent               int
	strictSPF, strictDKIM bool
}

var (
	recordStart = regexp.MustCompile(`^[vV][ \t]*=[ \t]*DMARC1[ \t]*(;|$)`)
	actions     = map[string]Action{"none": Accept, "quarantine": Junk, "reject": Reject}
)

// findPolicy follows RFC 7489 section 6.6.3.
func findPolicy(ctx context.Context, dns resolver, author string) policy {
	for _, domain := range slices.Compact([]string{author, organisation(author)}) {
		records, err := dns.LookupTXT(ctx, "_dmarc."+domain)
		records = slices.DeleteFunc(records, func(r string) bool { return !recordStart.MatchString(r) })
		switch {
		case err != nil && !lookup.Absent(err):
			return policy{unknown: true}
		case len(records) == 1:
			return parsePolicy(records[0], domain != author)
		case len(records) > 1:
			return policy{}
		}
	}
	return policy{}
}

// parsePolicy lets a flawed tag take its default (RFC 7489 section 6.3), where
// go-msgauth would drop the whole record.
func parsePolicy(record string, forSubdomain bool) policy {
	tags := map[string]string{}
	for tag := range strings.SplitSeq(strings.ToLower(record), ";") {
		name, value, _ := strings.Cut(tag, "=")
		tags[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	p := policy{published: true, action: actions[tags["p"]], percent: 100, strictSPF: tags["aspf"] == "s", strictDKIM: tags["adkim"] == "s"}
	if forSubdomain {
		p.action = actions[cmp.Or(tags["sp"], tags["p"])]
	}
	if percent, err := strconv.ParseUint(tags["pct"], 10, 8); err == nil {
		p.percent = int(percent)
	}
	return p
}

// apply judges mail in the name of author (RFC 7489 sections 6.6.2 and 6.6.4).
func (p policy) apply(author string, e evidence) (authres.ResultValue, Action) {
	has := func(result authres.ResultValue) bool { return p.finds(result, author, e) }
	switch {
	case p.unknown && has(authres.ResultPass):
		return authres.ResultTempError, Accept
	case p.unknown:
		return authres.ResultTempError, Defer
	case !p.published:
		return authres.ResultNone, Accept
	case has(authres.ResultPass):
		return authres.ResultPass, Accept
	case has(authres.ResultTempError) && p.action == Accept:
		return authres.ResultTempError, Accept
	case has(authres.ResultTempError):
		return authres.ResultTempError, Defer
	case rand.IntN(100) < p.percent:
		return authres.ResultFail, p.action
	case p.action == Reject:
		return authres.ResultFail, Junk
	}
	return authres.ResultFail, Accept
}

// finds reports whether SPF or a signature has a result for the author's domain.
func (p policy) finds(result authres.ResultValue, author string, e evidence) bool {
	signed := func(c claim) bool { return c.result == result && c.aligned(author, p.strictDKIM) }
	return e.spf.result == result && e.spf.aligned(author, p.strictSPF) || slices.ContainsFunc(e.dkim, signed)
}

// aligned follows RFC 7489 section 3.1.
func (c claim) aligned(author string, strict bool) bool {
	return c.domain == author || !strict && organisation(c.domain) == organisation(author)
}
