// Package door opens the ports of the gateways, and keeps their certificates.
// Call [Settings.Load] once, and then [Caps.Open] for each port.
package door

import (
	"crypto/tls"
	"net"
)

// Door is a port, and the terms on which it lets people in.
type Door struct {
	// Listener gives connections with no TLS on them yet.
	net.Listener
	// TLS is nil if the door has none to offer.
	TLS *tls.Config
	// Implicit says that a connection starts with TLS, and not on STARTTLS.
	Implicit bool
	// Loopback says that only this machine can connect, so that a password may
	// be sent without TLS.
	Loopback bool
}

// What a door offers of TLS, in the words of a mail client's settings.
const (
	NoTLS       = "none"
	StartTLS    = "STARTTLS"
	ImplicitTLS = "TLS"
)

// Security returns one of those.
func (d Door) Security() string {
	switch {
	case d.Implicit:
		return ImplicitTLS
	case d.TLS != nil:
		return StartTLS
	}
	return NoTLS
}
