package main

import (
	"context"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"

	"example.org/ums/gateways/atom"
	"example.org/ums/gateways/web"
	"example.org/ums/gateways/webhook"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/inlet"
	"example.org/ums/ua/kiosk"
)

// siteAddress is the setting that says where others find the web port.
type siteAddress struct{ site wire.Site }

func (s *siteAddress) UnmarshalText(text []byte) error {
	s.site = wire.Site(strings.TrimSuffix(strings.TrimSpace(string(text)), "/"))
	return s.site.Check()
}

// site returns the address of the web port, which has been given a number.
func (s settings) site(port int) wire.Site {
	scheme, host, usual := "http://", string(s.hostname()), 80
	switch {
	case s.Web.URL.site != "":
		return s.Web.URL.site
	case s.Web.Plain:
		return wire.Site("https://" + host) // A proxy stands in front.
	case s.TLS.certified():
		scheme, usual = "https://", 443
	case s.Web.Listen.loopback():
		host, _, _ = net.SplitHostPort(s.Web.Listen.text)
	}
	return wire.Site(scheme + strings.TrimSuffix(net.JoinHostPort(host, strconv.Itoa(port)), ":"+strconv.Itoa(usual)))
}

// addSite serves the web interface, feeds and webhooks on the web port, if that is open.
func (p *premises) addSite(ctx context.Context, pages *http.ServeMux) error {
	d, open := p.doors["web"]
	if !open {
		return nil
	}
	hooks, err := inlet.Open(ctx, p.agent.Console(), p.dir)
	if err != nil {
		return err
	}
	site := p.site(d.Addr().(*net.TCPAddr).Port)
	pages.Handle(atom.Prefix, atom.New(atom.Config{Kiosk: kiosk.New(p.agent.Console()), Site: site, Log: p.log}))
	pages.Handle(webhook.Prefix, webhook.New(webhook.Config{Inlet: hooks, Log: p.log}))
	p.browsers = web.New(web.Config{
		Gate: p.gate, Site: site, Dir: filepath.Join(p.dir, web.Dir), Hosted: true, Clients: p.clients("imap", "smtp", "irc", "nntp"), Log: p.log,
	})
	pages.Handle("/", p.browsers)
	p.addCockpit(pages, site)
	p.agent.SetSite(site)
	return nil
}
