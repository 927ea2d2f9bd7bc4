// Package dnsreply tells what a DNS reply really says.
package dnsreply

import (
	"slices"

	"github.com/miekg/dns"
)

// ProvesAbsence reports whether a reply without the records that were asked for
// says that there are none, and not merely that this server has none (RFC 2308,
// section 2).
func ProvesAbsence(reply *dns.Msg) bool {
	switch {
	case !reply.Authoritative && !reply.RecursionAvailable:
		return false
	case reply.Rcode == dns.RcodeNameError || Holds(reply.Ns, dns.TypeSOA):
		return true
	default:
		// A referral, or an alias left unfollowed, only says where to ask next.
		return !Holds(reply.Ns, dns.TypeNS) && !Holds(reply.Answer, dns.TypeCNAME)
	}
}

// Holds reports whether a section of a reply has a record of some type.
func Holds(section []dns.RR, kind uint16) bool {
	return slices.ContainsFunc(section, func(record dns.RR) bool { return record.Header().Rrtype == kind })
}
