package premises

import (
	"context"
	"net"
	"net/http"
	"path/filepath"

	"example.org/ums/cmd/umsd/internal/logbook"
	"example.org/ums/gateways/atom"
	"example.org/ums/gateways/autoconfig"
	"example.org/ums/gateways/door"
	"example.org/ums/gateways/listweb"
	"example.org/ums/gateways/relay/mtasts"
	"example.org/ums/gateways/web"
	"example.org/ums/gateways/webhook"
	"example.org/ums/ta/discover"
	"example.org/ums/ua/inlet"
	"example.org/ums/ua/kiosk"
	"example.org/ums/ua/office/lists"
)

// openWeb comes after the other doors, which its pages describe.
func (p *Premises) openWeb(ctx context.Context) error {
	pages := p.pages()
	website := door.NewWebsite(pages, logbook.Library(p.Log, "the web server"))
	if p.TLS.Certified() {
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

func (p *Premises) pages() *http.ServeMux {
	pages := http.NewServeMux()
	pages.Handle("/.well-known/", http.NotFoundHandler()) // Programs ask here under any name, and by plain HTTP.
	pages.Handle(discover.Path, p.agent.Web())
	pages.Handle(lists.Pages, listweb.New(p.office.Lists))
	if p.TLS.Certified() {
		pages.Handle("GET "+mtasts.Path, p.Policy())
	}
	clients := autoconfig.Service{Domains: p.office.Domains, IMAP: p.offered("imap"), SMTP: p.offered("smtp")}
	for _, path := range autoconfig.Paths {
		pages.Handle("GET "+path, clients)
	}
	return pages
}

// clients describes the open doors of some protocols, those that start with TLS first.
// It has a protocol's doors on loopback only if that has no other.
func (p *Premises) clients(protocols ...string) (all []web.Client) {
	for _, protocol := range protocols {
		var public, local []web.Client
		for _, name := range []string{protocol + "s", protocol} {
			d, open := p.doors[name]
			if !open {
				continue
			}
			at := d.Addr().(*net.TCPAddr).AddrPort()
			client := web.Client{Protocol: protocol, Host: string(p.Host()), Port: int(at.Port()), Security: d.Security()}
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
func (p *Premises) offered(protocol string) (ports []autoconfig.Port) {
	spelt := map[string]autoconfig.Security{door.NoTLS: autoconfig.Plain, door.StartTLS: autoconfig.StartTLS, door.ImplicitTLS: autoconfig.Implicit}
	for _, c := range p.clients(protocol) {
		ports = append(ports, autoconfig.Port{Host: c.Host, Number: uint16(c.Port), Security: spelt[c.Security]})
	}
	return ports
}

// addSite serves the web interface, feeds and webhooks on the web port, if that is open.
func (p *Premises) addSite(ctx context.Context, pages *http.ServeMux) error {
	d, open := p.doors["web"]
	if !open {
		return nil
	}
	hooks, err := inlet.Open(ctx, p.agent.Console(), p.Dir)
	if err != nil {
		return err
	}
	site := p.Site(d.Addr().(*net.TCPAddr).Port)
	pages.Handle(atom.Prefix, atom.New(atom.Config{Kiosk: kiosk.New(p.agent.Console()), Site: site, Log: p.Log}))
	pages.Handle(webhook.Prefix, webhook.New(webhook.Config{Inlet: hooks, Log: p.Log}))
	p.browsers = web.New(web.Config{
		Gate: p.gate, Site: site, Dir: filepath.Join(p.Dir, web.Dir), Hosted: true, Clients: p.clients("imap", "smtp", "irc", "nntp"), Log: p.Log,
	})
	pages.Handle("/", p.browsers)
	p.addCockpit(pages, site)
	p.agent.SetSite(site)
	return nil
}
