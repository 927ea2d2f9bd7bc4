// Package lookup tells a name that has no record from one of which the DNS would
// not say. Mail is refused over the first, and must wait over the second.
//
// Ask a [Careful] resolver, and give its errors to [Absent].
package lookup

import (
	"context"
	"errors"
	"net"

	"github.com/miekg/dns"

	"example.org/ums/internal/dnsreply"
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

// settles reports whether a reply has the records that were asked for, or proves
// that there are none.
func settles(reply *dns.Msg) bool {
	return len(reply.Question) == 1 && dnsreply.Holds(reply.Answer, reply.Question[0].Qtype) || dnsreply.ProvesAbsence(reply)
}
