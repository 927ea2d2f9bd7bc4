package discover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"example.org/ums/internal/dnsreply"
	"example.org/ums/keys"
)

const (
	// SRVPrefix goes before a domain to name the record that announces its TA.
	SRVPrefix = "_ums._tcp."

	// rounds is how often each server is asked, since UDP may lose a question.
	rounds = 2
)

// confirmAgent returns nil if DNS says that domain has a TA, an [ErrNoAgent] if
// it says for certain that there is none, and another error otherwise.
//
// It cannot use net.Resolver, which reports "not found" for an empty reply from
// a server that knows nothing of the name, as long as the reply has an
// additional record. With EDNS, nearly every reply has.
func (r resolver) confirmAgent(ctx context.Context, domain keys.Domain) error {
	name := SRVPrefix + string(domain)
	found, err := r.lookUp(ctx, name+".", dns.TypeSRV)
	switch {
	case err != nil:
		return fmt.Errorf("looking up %s: %w; try later, or check discovery.resolver", name, err)
	case !slices.ContainsFunc(found, offersService):
		return fmt.Errorf("looking up %s: %w; check the spelling, or ask its operator for a peer link", name, ErrNoAgent)
	default:
		return nil
	}
}

// lookUp returns the records of the first definite answer, or else the last failure.
func (r resolver) lookUp(ctx context.Context, name string, kind uint16) ([]dns.RR, error) {
	servers, err := r.servers()
	if err != nil {
		return nil, err
	}
	for _, server := range slices.Repeat(servers, rounds) {
		var found []dns.RR
		if found, err = askFor(ctx, server, name, kind); err == nil {
			return found, nil
		}
	}
	return nil, err
}

func askFor(ctx context.Context, server, name string, kind uint16) ([]dns.RR, error) {
	query := new(dns.Msg).SetQuestion(name, kind)
	reply, err := ask(ctx, server, query)
	if err != nil {
		return nil, err
	}
	if reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError {
		return nil, fmt.Errorf("the name server answered %s", rcodeName(reply.Rcode))
	}
	if !answers(reply, query.Question[0]) {
		return nil, errors.New("the name server answered another question")
	}
	if !dnsreply.Holds(reply.Answer, kind) && !dnsreply.ProvesAbsence(reply) {
		return nil, errors.New("the name server does not know, and did not find out")
	}
	return slices.DeleteFunc(reply.Answer, func(record dns.RR) bool { return record.Header().Rrtype != kind }), nil
}

func answers(reply *dns.Msg, asked dns.Question) bool {
	if !reply.Response || len(reply.Question) != 1 {
		return false
	}
	echoed := reply.Question[0]
	return strings.EqualFold(echoed.Name, asked.Name) && echoed.Qtype == asked.Qtype && echoed.Qclass == asked.Qclass
}

// offersService is false for the target ".", which denies it (RFC 2782).
func offersService(record dns.RR) bool {
	srv, ok := record.(*dns.SRV)
	return ok && srv.Target != "."
}

func rcodeName(rcode int) string {
	if name, ok := dns.RcodeToString[rcode]; ok {
		return strings.ToLower(name)
	}
	return fmt.Sprintf("with code %d", rcode)
}
