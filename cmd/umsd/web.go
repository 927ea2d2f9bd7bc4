package main

import (
	"context"
	"net"
	"net/http"
	"time"

	"example.org/ums/cmd/umsd/internal/logbook"
	"example.org/ums/gateways/autoconfig"
	"example.org/ums/gateways/door"
	"example.org/ums/gateways/listweb"
	"example.org/ums/gateways/relay/mtasts"
	"example.org/ums/gateways/web"
	"example.org/ums/ta/discover"
	"example.org/ums/ua/office/lists"
)

// policy is what other servers are asked of their mail to this one.
func (s settings) policy() mtasts.Policy {
	const week = 7 * 24 * time.Hour
	return mtasts.Policy{Mode: s.Mail.MTASTS.mode, MX: []string{string(s.hostname())}, MaxAge: week}
}

// openWeb comes after the other doors, which its pages describe.
func (p *premises) openWeb(ctx context.Context) error {
	pages := p.pages()
	website := door.NewWebsite(pages, logbook.Library(p.log, "the web server"))
	if p.TLS.certified() {
		if err := p.loadCertificates(ctx); err != nil {
			return err
		}
		if p.Web.Plain {
			website.Handler = p.certificates.Challenges(website.Handler)
		} else {
			website.TLSConfig = p.certificates.Web
		}
	}
	if err := p.open(ctx, website, port{"web", p.Web.Listen, noTLS}); err != nil {
		return err
	}
	return p.addSite(ctx, pages)
}

func (p *premises) pages() *http.ServeMux {
	pages := http.NewServeMux()
	pages.Handle("/.well-known/", http.NotFoundHandler()) // Programs ask here under any name, and by plain HTTP.
	pages.Handle(discover.Path, p.agent.Web())
	pages.Handle(lists.Pages, listweb.New(p.office.Lists))
	if p.TLS.certified() {
		pages.Handle("GET "+mtasts.Path, p.policy())
	}
	clients := autoconfig.Service{Domains: p.office.Domains, IMAP: p.offered("imap"), SMTP: p.offered("smtp")}
	for _, path := range autoconfig.Paths {
		pages.Handle("GET "+path, clients)
	}
	return pages
}

// clients describes the open doors of some protocols, those that start with TLS first.
// It has a protocol's doors on loopback only if that has no other.
func (p *premises) clients(protocols ...string) (all []web.Client) {
	for _, protocol := range protocols {
		var public, local []web.Client
		for _, name := range []string{protocol + "s", protocol} {
			d, open := p.doors[name]
			if !open {
				continue
			}
			at := d.Addr().(*net.TCPAddr).AddrPort()
			client := web.Client{Protocol: protocol, Host: string(p.hostname()), Port: int(at.Port()), Security: d.Security()}
			if d.TLS != nil {
				client.Fingerprint = p.certificates.Fingerprint
			}
			if d.Loopback {
				client.Host = at.Addr().Unmap().String()
				local = append(local, client)
			} else {
				public = append(public, client)
			}
		}
		if all = append(all, public...); len(public) == 0 {
			all = append(all, local...)
		}
	}
	return all
}

// offered is clients for a mail client that sets itself up.
func (p *premises) offered(protocol string) (ports []autoconfig.Port) {
	spelt := map[string]autoconfig.Security{door.NoTLS: autoconfig.Plain, door.StartTLS: autoconfig.StartTLS, door.ImplicitTLS: autoconfig.Implicit}
	for _, c := range p.clients(protocol) {
		ports = append(ports, autoconfig.Port{Host: c.Host, Number: uint16(c.Port), Security: spelt[c.Security]})
	}
	return ports
}
