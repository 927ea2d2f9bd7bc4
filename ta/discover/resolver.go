package discover

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/miekg/dns"
)

const (
	resolvConf      = "/etc/resolv.conf"
	exchangeTimeout = 4 * time.Second
)

// resolver is the HOST:PORT of a DNS server, or empty for the system's.
type resolver string

// forDialer returns what turns host names into addresses.
func (r resolver) forDialer() *net.Resolver {
	if r == "" {
		return net.DefaultResolver
	}
	return &net.Resolver{
		PreferGo: true,
		Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, string(r))
		},
	}
}

// servers returns at least one HOST:PORT to ask. The system's are read afresh
// each time, as they change when the machine changes networks.
func (r resolver) servers() ([]string, error) {
	if r == "" {
		return readServers(resolvConf)
	}
	return []string{string(r)}, nil
}

func readServers(file string) ([]string, error) {
	config, err := dns.ClientConfigFromFile(file)
	if err != nil {
		return nil, err
	}
	if len(config.Servers) == 0 {
		return nil, fmt.Errorf("%s names no server", file)
	}
	servers := make([]string, len(config.Servers))
	for i, host := range config.Servers {
		servers[i] = net.JoinHostPort(host, config.Port)
	}
	return servers, nil
}

// ask returns a server's whole reply to query, by TCP if UDP cannot hold it.
func ask(ctx context.Context, server string, query *dns.Msg) (*dns.Msg, error) {
	reply, err := exchange(ctx, "udp", server, query)
	// A reply that was cut inside a record comes together with an error.
	if reply != nil && reply.Truncated {
		reply, err = exchange(ctx, "tcp", server, query)
	}
	switch {
	case err != nil:
		return nil, quoted{err}
	case reply.Truncated:
		return nil, errors.New("the answer is cut short")
	default:
		return reply, nil
	}
}

func exchange(ctx context.Context, network, server string, query *dns.Msg) (*dns.Msg, error) {
	client := dns.Client{Net: network, Timeout: exchangeTimeout}
	conn, err := client.DialContext(ctx, server)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	// The client would heed a context's deadline but not its cancellation.
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	defer stop()
	reply, _, err := client.ExchangeWithConn(query, conn)
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return reply, err
}
