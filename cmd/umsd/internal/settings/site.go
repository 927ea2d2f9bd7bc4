package settings

import (
	"net"
	"strconv"
	"strings"

	"example.org/ums/ta/wire"
)

// siteAddress is the setting that says where others find the web port.
type siteAddress struct{ site wire.Site }

func (s *siteAddress) UnmarshalText(text []byte) error {
	s.site = wire.Site(strings.TrimSuffix(strings.TrimSpace(string(text)), "/"))
	return s.site.Check()
}

// Site returns the address of the web port, which has been given a number.
func (s Settings) Site(port int) wire.Site {
	scheme, host, usual := "http://", string(s.Host()), 80
	switch {
	case s.Web.URL.site != "":
		return s.Web.URL.site
	case s.Web.Plain:
		return wire.Site("https://" + host) // A proxy stands in front.
	case s.TLS.Certified():
		scheme, usual = "https://", 443
	case s.Web.Listen.Loopback():
		host, _, _ = net.SplitHostPort(s.Web.Listen.text)
	}
	return wire.Site(scheme + strings.TrimSuffix(net.JoinHostPort(host, strconv.Itoa(port)), ":"+strconv.Itoa(usual)))
}

// ListSite is the origin of the links in lists' mail. There are none without HTTPS
// (RFC 8058 section 3.1), which a plain web port is taken to get from a proxy.
func (s Settings) ListSite() string {
	site := string(s.Site(int(s.Web.Listen.Port())))
	if s.Web.Listen.text == "" || !strings.HasPrefix(site, "https://") {
		return ""
	}
	return site
}
