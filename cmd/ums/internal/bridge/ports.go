package bridge

import (
	"net"
	"os"
	"slices"
	"strconv"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/web"
	"example.org/ums/keys"
)

// browsers is the protocol of the web interface. Its one flag serves with TLS or without.
const browsers = "web"

// port is one that the bridge can listen on.
type port struct {
	protocol string
	implicit bool
	// usual is its address when no port is given.
	usual, address string
}

func (p port) name() string {
	if p.implicit {
		return p.protocol + "s"
	}
	return p.protocol
}

// chosen returns the ports that were given, or else the usual ones.
func chosen(ports []port) []port {
	var given, usual []port
	for _, p := range ports {
		if p.address != "" {
			given = append(given, p)
		} else if p.address = p.usual; p.usual != "" {
			usual = append(usual, p)
		}
	}
	if given == nil {
		return usual
	}
	return given
}

// open listens, and returns the certificate's fingerprint if that is self-signed.
// Loopback offers no such certificate unasked: clients would only warn of it.
func (p port) open(settings door.Settings, load func() (*door.Certificates, error)) (door.Door, string, error) {
	d, err := door.DefaultCaps(settings.Log).Open(p.address, false, nil)
	if err != nil || d.Loopback && !p.implicit && settings.CertFile == "" {
		return d, "", err
	}
	certificates, err := load()
	if err != nil {
		d.Close()
		return door.Door{}, "", err
	}
	if d.TLS, d.Implicit = certificates.Mail, p.implicit; p.protocol == browsers {
		d.TLS, d.Implicit = certificates.Web, true
	}
	return d, certificates.Fingerprint, nil
}

// host returns the name by which a client reaches the port.
func (p port) host() string {
	host, _, _ := net.SplitHostPort(p.address)
	if host != "" && !net.ParseIP(host).IsUnspecified() {
		return host
	}
	name, _ := os.Hostname()
	if domain, err := keys.ParseDomain(name); err == nil {
		return string(domain)
	}
	return "localhost"
}

func hostNames(ports []port) (names []string) {
	for _, p := range ports {
		if host := p.host(); !slices.Contains(names, host) {
			names = append(names, host)
		}
	}
	return names
}

// clientSetting is how a mail client uses one port.
type clientSetting struct {
	Protocol string `json:"protocol"`
	Host     string `json:"host"`
	Port     int    `json:"port"`
	// Security is none, STARTTLS or TLS.
	Security    string       `json:"security"`
	User        keys.Address `json:"user"`
	Fingerprint string       `json:"fingerprint,omitempty"`
	// URL is set for the web interface.
	URL string `json:"url,omitempty"`
}

func (p port) setting(d door.Door, user keys.Address, fingerprint string) clientSetting {
	return clientSetting{Protocol: p.protocol, Host: p.host(), Port: d.Addr().(*net.TCPAddr).Port, Security: d.Security(), User: user, Fingerprint: fingerprint}
}

// site returns the address of the web interface.
func (s clientSetting) site() string {
	scheme := "https://"
	if s.Security == door.NoTLS {
		scheme = "http://"
	}
	return scheme + net.JoinHostPort(s.Host, strconv.Itoa(s.Port))
}

// describe returns settings as the web interface shows them.
func describe(all []clientSetting) (clients []web.Client) {
	for _, s := range all {
		clients = append(clients, web.Client{Protocol: s.Protocol, Host: s.Host, Port: s.Port, Security: s.Security, Fingerprint: s.Fingerprint})
	}
	return clients
}
