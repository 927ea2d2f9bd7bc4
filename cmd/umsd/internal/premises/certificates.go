package premises

import (
	"context"
	"crypto/tls"
	"net"
	"time"

	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/gateways/relay"
)

// secure returns the TLS of a port, or nil if it has none.
func (p *Premises) secure(ctx context.Context, offer security, loopback bool) (*tls.Config, error) {
	if offer == noTLS || offer == forPasswords && loopback && !p.TLS.Certified() {
		return nil, nil
	}
	if err := p.loadCertificates(ctx); err != nil {
		return nil, err
	}
	return p.certificates.Mail, nil
}

func (p *Premises) loadCertificates(ctx context.Context) error {
	if p.certificates != nil {
		return nil
	}
	var authority relay.Dial
	if p.Term != nil {
		// Renewal goes on for good, and after the term it is the next leader's to do.
		authority = p.Term.Fence(new(net.Dialer).DialContext)
	}
	domains, err := p.office.Domains(ctx)
	if err == nil {
		p.certificates, err = p.FindCertificates(p.Dir, domains, authority, p.Log)
	}
	return err
}

// explainCertificate gives the fingerprint of a self-signed one, which is a
// warning if other machines will be shown it.
func (p *Premises) explainCertificate() {
	if p.certificates == nil || p.certificates.Fingerprint == "" || len(p.doors) == 0 {
		return
	}
	tell := p.Log.Info
	for _, d := range p.doors {
		if d.TLS != nil && !d.Loopback {
			tell = p.Log.Warn
		}
	}
	tell("using a self-signed certificate, which mail clients will question; set one under [tls] in "+settings.File,
		"sha256", p.certificates.Fingerprint)
}

// Expiry is when the certificate ends, if any door has needed one.
func (p *Premises) Expiry() (time.Time, bool) {
	if !p.HasCertificate() {
		return time.Time{}, false
	}
	return p.certificates.Expiry(), true
}

// HasCertificate reports whether any door has needed one.
func (p *Premises) HasCertificate() bool { return p.certificates != nil }
