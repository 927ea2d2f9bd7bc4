package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"

	"example.org/ums/cmd/umsd/internal/relief"
	"example.org/ums/gateways/door"
	"example.org/ums/gateways/imap"
	"example.org/ums/gateways/irc"
	"example.org/ums/gateways/login"
	"example.org/ums/gateways/mx"
	"example.org/ums/gateways/nntp"
	"example.org/ums/gateways/relay"
	"example.org/ums/gateways/smtp"
	"example.org/ums/ta/discover"
	"example.org/ums/ua/hosted"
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
	at       listenAddress
	security security
}

func (p *premises) openMX(ctx context.Context) error {
	if p.Mail.MX.text == "" && p.term == nil {
		return nil
	}
	p.mx = relief.New(p.newMX(p.Mail))
	return p.open(ctx, p.mx, port{"mx", p.Mail.MX, startTLS})
}

// newMX takes only the size limit and the milters from mail, as nothing else can change.
func (p *premises) newMX(mail mailSettings) *mx.Server {
	finder := discover.New(p.network)
	config := mx.Config{
		Hostname: string(p.hostname()), Office: p.office, MaxSize: int64(mail.MaxSize),
		Resolver: finder.Resolver(), OldServer: p.Mail.OldServer.text, Dial: finder.DialTrusted, Log: p.log,
	}
	for _, milter := range mail.Milters {
		config.Milters = append(config.Milters, milter.in(p.dir))
	}
	return mx.New(config)
}

// openClientDoors serves the hosted accounts.
func (p *premises) openClientDoors(ctx context.Context) error {
	if p.Mail.mailPorts == (mailPorts{MX: p.Mail.MX}) && p.Chat == (chatPorts{}) && p.Web.Listen.text == "" && p.term == nil {
		return nil
	}
	config := hosted.Config{Dir: p.dir, Operator: p.agent.Console(), Dial: p.agent.Dial, Hatch: p.agent.Hatch(), Log: p.log}
	if p.term != nil {
		config.Copies = p.term
	}
	p.host = hosted.New(config)
	gate := login.NewGate(p.host, p.log)
	p.gate = gate
	news := nntp.New(nntp.Config{Gate: gate, Log: p.log})
	if err := p.open(ctx, news, port{"nntp", p.Mail.NNTP, forPasswords}, port{"nntps", p.Mail.NNTPS, implicitTLS}); err != nil {
		return err
	}
	submission := smtp.New(smtp.Config{Gate: gate, Hostname: string(p.hostname()), Log: p.log})
	if err := p.open(ctx, submission, port{"smtp", p.Mail.SMTP, forPasswords}, port{"smtps", p.Mail.SMTPS, implicitTLS}); err != nil {
		return err
	}
	chat := irc.New(irc.Config{Gate: gate.For(hosted.Chat{Host: p.host}), Hostname: string(p.hostname()), Log: p.log})
	if err := p.open(ctx, chat, port{"irc", p.Chat.IRC, forPasswords}, port{"ircs", p.Chat.IRCS, implicitTLS}); err != nil {
		return err
	}
	folders := imap.New(imap.Config{Gate: gate, Log: p.log})
	return p.open(ctx, folders, port{"imap", p.Mail.IMAP, forPasswords}, port{"imaps", p.Mail.IMAPS, implicitTLS})
}

// open puts a gateway behind those of its ports that have an address.
func (p *premises) open(ctx context.Context, gateway door.Gateway, ports ...port) error {
	if p.term != nil {
		return p.openForNodes(ctx, gateway, ports)
	}
	for _, port := range ports {
		if port.at.text == "" {
			continue
		}
		secure, err := p.secure(ctx, port.security, port.at.loopback())
		if err != nil {
			return err
		}
		d, err := port.open(secure, p.log)
		if err != nil {
			return err
		}
		p.hall.Add(port.name, d, gateway)
		p.doors[port.name] = d
	}
	return nil
}

// secure returns the TLS of a port, or nil if it has none.
func (p *premises) secure(ctx context.Context, offer security, loopback bool) (*tls.Config, error) {
	if offer == noTLS || offer == forPasswords && loopback && !p.TLS.certified() {
		return nil, nil
	}
	if err := p.loadCertificates(ctx); err != nil {
		return nil, err
	}
	return p.certificates.Mail, nil
}

func (port port) open(secure *tls.Config, log *slog.Logger) (door.Door, error) {
	d, err := door.DefaultCaps(log).Open(port.at.text, port.security == implicitTLS, secure)
	if err != nil {
		return d, fmt.Errorf("%s, as set by --%[1]s or in %s: %w", port.name, settingsFile, err)
	}
	return d, nil
}

func (p *premises) loadCertificates(ctx context.Context) error {
	if p.certificates != nil {
		return nil
	}
	var authority relay.Dial
	if p.term != nil {
		// Renewal goes on for good, and after the term it is the next leader's to do.
		authority = p.term.Fence(new(net.Dialer).DialContext)
	}
	domains, err := p.office.Domains(ctx)
	if err == nil {
		p.certificates, err = p.findCertificates(p.dir, domains, authority, p.log)
	}
	return err
}

// explainCertificate gives the fingerprint of a self-signed one, which is a
// warning if other machines will be shown it.
func (p *premises) explainCertificate() {
	if p.certificates == nil || p.certificates.Fingerprint == "" || len(p.doors) == 0 {
		return
	}
	tell := p.log.Info
	for _, d := range p.doors {
		if d.TLS != nil && !d.Loopback {
			tell = p.log.Warn
		}
	}
	tell("using a self-signed certificate, which mail clients will question; set one under [tls] in "+settingsFile,
		"sha256", p.certificates.Fingerprint)
}
