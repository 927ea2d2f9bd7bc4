// Package lookup tells a name that has no record from one of which the DNS would
// not say. Mail is refused over the first, and must wait over the second.
//
// Ask a [Careful] resolver, and give its errors to [Absent].
package lookup

import (
	"context"
	"errors"
	"net"
	"slices"

	"github.com/miekg/dns"
)

// Absent reports whether an error says that a name has no such record.
func Absent(err error) bool {
	failure, ok := errors.AsType[*net.DNSError](err)
	return ok && failure.IsNotFound
}

// Careful returns a resolver that asks the servers of r, or the system's if r is
// nil. Package net reports "not found" for nearly any reply without the records.
// Here, one that does not prove their absence is a failure of that server.
func Careful(r *net.Resolver) *net.Resolver {
	dial := new(net.Dialer).DialContext
	if r != nil && r.Dial != nil {
		dial = r.Dial
	}
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, server string) (net.Conn, error) {
		conn, err := dial(ctx, network, server)
		if err != nil {
			return nil, err
		}
		if udp, ok := conn.(*net.UDPConn); ok {
			return datagrams{udp}, nil
		}
		return &stream{Conn: conn}, nil
	}}
}

// settles reports whether a reply has the records that were asked for, or says
// that there are none and not merely that this server has none (RFC 2308, section 2).
func settles(reply *dns.Msg) bool {
	switch {
	case len(reply.Question) == 1 && holds(reply.Answer, reply.Question[0].Qtype):
		return true
	case !reply.Authoritative && !reply.RecursionAvailable:
		return false
	case reply.Rcode == dns.RcodeNameError || holds(reply.Ns, dns.TypeSOA):
		return true
	}
	// A referral, or an alias left unfollowed, only says where to ask next.
	return !holds(reply.Ns, dns.TypeNS) && !holds(reply.Answer, dns.TypeCNAME)
}

func holds(section []dns.RR, kind uint16) bool {
	return slices.ContainsFunc(section, func(record dns.RR) bool { return record.Header().Rrtype == kind })
}
