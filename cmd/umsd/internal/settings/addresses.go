package settings

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"strconv"
	"strings"

	"example.org/ums/ta/discover"
)

// Endpoint is a flag or setting that says where to dial.
type Endpoint struct{ text string }

// Set implements [pflag.Value].
func (e *Endpoint) Set(text string) error {
	if e.text = strings.TrimSpace(text); strings.Contains(text, "@") { // It may hold a password, so it is not shown.
		return errors.New("a login has no place in HOST:PORT; write one like ums.example.org:4642")
	} else if discover.CheckEndpoint(e.text) != nil {
		return fmt.Errorf("%.80q is not HOST:PORT; write one like ums.example.org:4642", text)
	}
	return nil
}

// UnmarshalText reads the setting.
func (e *Endpoint) UnmarshalText(text []byte) error { return e.Set(string(text)) }

func (e Endpoint) String() string { return e.text }

// IsSet reports whether one was given.
func (e Endpoint) IsSet() bool { return e.text != "" }

// Type implements [pflag.Value].
func (*Endpoint) Type() string { return "HOST:PORT" }

// ListenAddress is one that says where to listen. No host means any, and port 0
// a free one.
type ListenAddress struct{ text string }

// AnyLoopback is a free port that only this machine can reach.
var AnyLoopback = ListenAddress{"127.0.0.1:0"}

// Set implements [pflag.Value].
func (l *ListenAddress) Set(text string) error {
	l.text = strings.TrimSpace(text)
	host, port, err := net.SplitHostPort(l.text)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil ||
		host != "" && discover.CheckEndpoint(net.JoinHostPort(host, "1")) != nil {
		return fmt.Errorf("%.80q is not an address to listen on; write one like :4642 or 127.0.0.1:4642", text)
	}
	return nil
}

// UnmarshalText reads the setting.
func (l *ListenAddress) UnmarshalText(text []byte) error { return l.Set(string(text)) }

func (l ListenAddress) String() string { return l.text }

// IsSet reports whether one was given.
func (l ListenAddress) IsSet() bool { return l.text != "" }

// Type implements [pflag.Value].
func (*ListenAddress) Type() string { return "HOST:PORT" }

// Port is 0 if none is set, too.
func (l ListenAddress) Port() uint16 {
	_, text, _ := net.SplitHostPort(l.text)
	port, _ := strconv.ParseUint(text, 10, 16)
	return uint16(port)
}

// Loopback reports whether only this machine could connect.
func (l ListenAddress) Loopback() bool {
	host, _, _ := net.SplitHostPort(l.text)
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// settle replaces port 0 by one that is free now, since links must name a port
// that stays the same.
func (l *ListenAddress) settle() error {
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

type addressRange struct{ prefix netip.Prefix }

func (r *addressRange) UnmarshalText(text []byte) (err error) {
	if r.prefix, err = netip.ParsePrefix(strings.TrimSpace(string(text))); err != nil {
		return fmt.Errorf("%.60q is not a range of addresses; write one like 10.0.0.0/8", text)
	}
	return nil
}

// milter is the address of one: HOST:PORT, or the path of a socket.
type milter struct{ text string }

func (f *milter) UnmarshalText(text []byte) error {
	f.text = strings.TrimSpace(string(text))
	// Postfix's spellings would otherwise pass for a relative path.
	if f.isSocket() && !strings.Contains(f.text, ":") || discover.CheckEndpoint(f.text) == nil {
		return nil
	}
	return fmt.Errorf("%.80q is not the address of a milter; write one like 127.0.0.1:11332 or /run/milter.sock", text)
}

func (f milter) isSocket() bool { return strings.Contains(f.text, "/") }

// in reads a socket's path as relative to the data directory.
func (f milter) in(dir string) string {
	if !f.isSocket() || filepath.IsAbs(f.text) {
		return f.text
	}
	return dir + "/" + f.text // Cleaning it might leave no slash.
}
