package door

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"strings"
)

// Track is an [http.Server.ConnState] by which a client is [Busy] during its requests.
func Track(conn net.Conn, state http.ConnState) {
	if client := conn.RemoteAddr(); state == http.StateActive {
		Busy(client)
	} else if state == http.StateIdle {
		process.move(client, &process.strangers, Source(client).String())
	}
}

type clientKey struct{}

// remember is an [http.Server.ConnContext] that lets [Client] give the very address.
func remember(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, clientKey{}, conn.RemoteAddr())
}

// Client returns the address that a request came from.
func Client(r *http.Request) net.Addr {
	if client, ok := r.Context().Value(clientKey{}).(net.Addr); ok {
		return client
	}
	from, _ := netip.ParseAddrPort(r.RemoteAddr)
	return net.TCPAddrFromAddrPort(from)
}

// Private reports whether no network has seen a request in the clear. A proxy on
// this machine is believed if it says that one has.
func Private(r *http.Request) bool {
	told := strings.ToLower(r.Header.Get("X-Forwarded-Proto"))
	return r.TLS != nil || Source(Client(r)).Addr().IsLoopback() && (told == "" || strings.HasPrefix(told, "https"))
}
