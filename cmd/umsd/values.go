package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"example.org/ums/gateways/relay/mtasts"
	"example.org/ums/keys"
	"example.org/ums/ta/discover"
)

// endpoint is a flag or setting that says where to dial.
type endpoint struct{ text string }

func (e *endpoint) Set(text string) error {
	if e.text = strings.TrimSpace(text); strings.Contains(text, "@") { // It may hold a password, so it is not shown.
		return errors.New("a login has no place in HOST:PORT; write one like ums.example.org:4642")
	} else if discover.CheckEndpoint(e.text) != nil {
		return fmt.Errorf("%.80q is not HOST:PORT; write one like ums.example.org:4642", text)
	}
	return nil
}

func (e *endpoint) UnmarshalText(text []byte) error { return e.Set(string(text)) }
func (e *endpoint) String() string                  { return e.text }
func (*endpoint) Type() string                      { return "HOST:PORT" }

// listenAddress is one that says where to listen. No host means any, and port 0
// a free one.
type listenAddress struct{ text string }

func (l *listenAddress) Set(text string) error {
	l.text = strings.TrimSpace(text)
	host, port, err := net.SplitHostPort(l.text)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil ||
		host != "" && discover.CheckEndpoint(net.JoinHostPort(host, "1")) != nil {
		return fmt.Errorf("%.80q is not an address to listen on; write one like :4642 or 127.0.0.1:4642", text)
	}
	return nil
}

func (l *listenAddress) UnmarshalText(text []byte) error { return l.Set(string(text)) }
func (l *listenAddress) String() string                  { return l.text }
func (*listenAddress) Type() string                      { return "HOST:PORT" }

func (l listenAddress) port() uint16 {
	_, text, _ := net.SplitHostPort(l.text)
	port, _ := strconv.ParseUint(text, 10, 16)
	return uint16(port)
}

// loopback reports whether only this machine could connect.
func (l listenAddress) loopback() bool {
	host, _, _ := net.SplitHostPort(l.text)
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// settle replaces port 0 by one that is free now, since links must name a port
// that stays the same.
func (l *listenAddress) settle() error {
	host, port, _ := net.SplitHostPort(l.text)
	if port != "0" {
		return nil
	}
	listener, err := net.Listen("tcp", l.text)
	if err != nil {
		return err
	}
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	l.text = net.JoinHostPort(host, port)
	return listener.Close()
}

type domain struct{ name keys.Domain }

func (d *domain) UnmarshalText(text []byte) (err error) {
	d.name, err = keys.ParseDomain(string(text))
	return err
}

type logLevel struct{ level slog.Level }

func (l *logLevel) UnmarshalText(text []byte) error {
	if l.level.UnmarshalText(text) != nil {
		return fmt.Errorf("%.40q is not a log level; write one of debug, info, warn and error", text)
	}
	return nil
}

// interval is the time between visits to other replicas. Visits renew leases of
// ten minutes at other servers, which sets the longest.
type interval struct{ length time.Duration }

func (i *interval) UnmarshalText(text []byte) (err error) {
	if i.length, err = time.ParseDuration(strings.TrimSpace(string(text))); err != nil || i.length < time.Second || i.length > 5*time.Minute {
		return fmt.Errorf("%.40q is not a time from a second to five minutes; write one like 30s or 2m", text)
	}
	return nil
}

type addressRange struct{ prefix netip.Prefix }

func (r *addressRange) UnmarshalText(text []byte) (err error) {
	if r.prefix, err = netip.ParsePrefix(strings.TrimSpace(string(text))); err != nil {
		return fmt.Errorf("%.60q is not a range of addresses; write one like 10.0.0.0/8", text)
	}
	return nil
}

// filterAddress is a milter's: HOST:PORT, or the path of a socket.
type filterAddress struct{ text string }

func (f *filterAddress) UnmarshalText(text []byte) error {
	f.text = strings.TrimSpace(string(text))
	// Postfix's spellings would otherwise pass for a relative path.
	if f.isSocket() && !strings.Contains(f.text, ":") || discover.CheckEndpoint(f.text) == nil {
		return nil
	}
	return fmt.Errorf("%.80q is not the address of a milter; write one like 127.0.0.1:11332 or /run/milter.sock", text)
}

func (f filterAddress) isSocket() bool { return strings.Contains(f.text, "/") }

// in reads a socket's path as relative to the data directory.
func (f filterAddress) in(dir string) string {
	if !f.isSocket() || filepath.IsAbs(f.text) {
		return f.text
	}
	return dir + "/" + f.text // Cleaning it might leave no slash.
}

type policyMode struct{ mode mtasts.Mode }

func (p *policyMode) UnmarshalText(text []byte) error {
	if p.mode = mtasts.Mode(strings.ToLower(strings.TrimSpace(string(text)))); !p.mode.Known() {
		return fmt.Errorf("%.40q is not a mode of MTA-STS; write one of enforce, testing and none", text)
	}
	return nil
}
