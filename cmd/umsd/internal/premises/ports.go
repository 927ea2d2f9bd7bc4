package premises

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"

	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/gateways/door"
)

// security is what a port offers of TLS.
type security int

const (
	// forPasswords is STARTTLS, except on loopback with no certificate set:
	// there a self-signed one would only make clients ask questions.
	forPasswords security = iota
	startTLS
	implicitTLS
	noTLS
)

// port is one that may be opened, under the name of its flag.
type port struct {
	name     string
	at       settings.ListenAddress
	security security
}

// open puts a gateway behind those of its ports that have an address.
func (p *Premises) open(ctx context.Context, gateway door.Gateway, ports ...port) error {
	if p.Term != nil {
		return p.openForNodes(ctx, gateway, ports)
	}
	for _, port := range ports {
		if !port.at.IsSet() {
			continue
		}
		secure, err := p.secure(ctx, port.security, port.at.Loopback())
		if err != nil {
			return err
		}
		d, err := port.open(secure, p.Log)
		if err != nil {
			return err
		}
		p.hall.Add(port.name, d, gateway)
		p.doors[port.name] = d
	}
	return nil
}

// OpenPlain opens a port with no TLS, under the name of its flag.
func OpenPlain(name string, at settings.ListenAddress, log *slog.Logger) (door.Door, error) {
	return port{name, at, noTLS}.open(nil, log)
}

func (port port) open(secure *tls.Config, log *slog.Logger) (door.Door, error) {
	d, err := door.DefaultCaps(log).Open(port.at.String(), port.security == implicitTLS, secure)
	if err != nil {
		return d, fmt.Errorf("%s, as set by --%[1]s or in %s: %w", port.name, settings.File, err)
	}
	return d, nil
}

// openForNodes gives a gateway both kinds of each port, since any node may have either.
func (p *Premises) openForNodes(ctx context.Context, gateway door.Gateway, ports []port) error {
	for _, port := range ports {
		for _, loopback := range []bool{false, true} {
			secure, err := p.secure(ctx, port.security, loopback)
			if err != nil {
				return err
			}
			d := p.Term.Door(port.name, loopback)
			d.TLS, d.Implicit = secure, port.security == implicitTLS
			p.hall.Add(port.name, d, gateway)
			if port.at.IsSet() && port.at.Loopback() == loopback {
				p.doors[port.name] = d
			}
		}
	}
	return nil
}

// Connections counts those that are open, by the name of their port.
func (p *Premises) Connections() map[string]int {
	open := map[string]int{}
	for name, d := range p.doors {
		open[name] = d.Connections()
	}
	return open
}
