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
	found, err := r.hasService(ctx, name+".")
	switch {
	case err != nil:
		return fmt.Errorf("looking up %s: %w; try later, or check discovery.resolver", name, err)
	case !found:
		return fmt.Errorf("looking up %s: %w; check the spelling, or ask its operator for a peer link", name, ErrNoAgent)
	default:
		return nil
	}
}

// hasService returns the first definite answer, or else the last failure.
func (r resolver) hasService(ctx context.Context, name string) (bool, error) {
	servers, err := r.servers()
	if err != nil {
		return false, err
	}
	for _, server := range slices.Repeat(servers, rounds) {
		var found bool
		if found, err = askForService(ctx, server, name); err == nil {
			return found, nil
		}
	}
	return false, err
}

func askForService(ctx context.Context, server, name string) (bool, error) {
	query := new(dns.Msg).SetQuestion(name, dns.TypeSRV)
	reply, err := ask(ctx, server, query)
	if err != nil {
		return false, err
	}
	if reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError {
		return false, fmt.Errorf("the name server answered %s", rcodeName(reply.Rcode))
	}
	if !answers(reply, query.Question[0]) {
		return false, errors.New("the name server answered another question")
	}
	if slices.ContainsFunc(reply.Answer, offersService) {
		return true, nil
	}
	if !dnsreply.Holds(reply.Answer, dns.TypeSRV) && !dnsreply.ProvesAbsence(reply) {
		return false, errors.New("the name server does not know, and did not find out")
	}
	return false, nil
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
