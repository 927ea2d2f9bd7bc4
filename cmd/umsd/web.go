package main

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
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
	web := newWebsite(pages, p.log)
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

// website is a [door.Gateway] that brings its own TLS, if it has any.
type website struct{ *http.Server }

func newWebsite(pages http.Handler, log *slog.Logger) website {
	const patience = 10 * time.Second
	return website{&http.Server{
		Handler: pages, ErrorLog: logbook.Library(log, "the web server"),
		ReadTimeout: patience, WriteTimeout: patience, IdleTimeout: patience, MaxHeaderBytes: 16 << 10,
		// Left alone, each connection could have a megabyte held for it, and 250 requests.
		HTTP2:     &http.HTTP2Config{MaxConcurrentStreams: 8, MaxReadFrameSize: 16 << 10, MaxReceiveBufferPerConnection: 128 << 10},
		ConnState: door.Track,
	}}
}

// Close lets requests finish for a while. A webhook that is cut off between its
// commit and its answer is called again.
func (w website) Close() error {
	const grace = 5 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	_ = w.Shutdown(ctx) // Those who are left are cut off next.
	return w.Server.Close()
}

func (w website) Serve(d door.Door) error {
	listener := d.Listener
	if w.TLSConfig != nil {
		listener = tls.NewListener(listener, w.TLSConfig)
	}
	if err := w.Server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
