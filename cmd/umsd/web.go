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
	web := door.NewWebsite(pages, logbook.Library(p.log, "the web server"))
	if p.TLS.certified() {
		if err := p.loadCertificates(ctx); err != nil {
			return err
		}
		if p.Web.Plain {
			web.Handler = p.certificates.Challenges(web.Handler)
		} else {
			web.TLSConfig = p.certificates.Web
		}
	}
	if err := p.open(ctx, web, port{"web", p.Web.Listen, noTLS}); err != nil {
		return err
	}
	return p.addSite(ctx, pages)
}

func (p *premises) pages() *http.ServeMux {
	pages := http.NewServeMux()
	pages.Handle("/", p.agent.Web())
	pages.Handle(lists.Pages, listweb.New(p.office.Lists))
	if p.TLS.certified() {
		pages.Handle("GET "+mtasts.Path, p.policy())
	}
	clients := autoconfig.Service{Domains: p.office.Domains, IMAP: p.offered("imaps", "imap"), SMTP: p.offered("smtps", "smtp")}
	for _, path := range autoconfig.Paths {
		pages.Handle("GET "+path, clients)
	}
	return pages
}

// offered describes those of the named doors that are open: the ones on loopback
// only if there is no other.
func (p *premises) offered(names ...string) []autoconfig.Port {
	var public, local []autoconfig.Port
	for _, name := range names {
		d, open := p.doors[name]
		if !open {
			continue
		}
		at := d.Addr().(*net.TCPAddr).AddrPort()
		offer := autoconfig.Port{Host: string(p.hostname()), Number: at.Port(), Security: autoconfig.Plain}
		if d.Implicit {
			offer.Security = autoconfig.Implicit
		} else if d.TLS != nil {
			offer.Security = autoconfig.StartTLS
		}
		if d.Loopback {
			offer.Host = at.Addr().Unmap().String()
			local = append(local, offer)
		} else {
			public = append(public, offer)
		}
	}
	if len(public) == 0 {
		return local
	}
	return public
}
