package premises

import (
	"slices"

	"example.org/ums/cmd/umsd/internal/settings"
)

// Change applies what can change of next, or after an error nothing.
func (p *Premises) Change(was, next settings.Settings) (err error) {
	if p.Term != nil {
		next.Borrow(p.Term.Ports)
	}
	if _, err := next.Agent(p.Dir); err != nil {
		return err
	}
	carrier, certificates := p.carrier.Load(), p.certificates
	if p.CanChange("smarthost", next, false) && p.Sends() {
		if carrier, err = p.newCarrier(next); err != nil {
			return err
		}
	}
	if next.TLS.CertFile != "" {
		if certificates, err = next.FindCertificates(p.Dir, nil, nil, p.Log); err != nil {
			return err
		}
	}

	p.carrier.Store(carrier)
	if p.CanChange("tls.cert_file", next, p.certificates != nil) {
		p.certificates.Replace(certificates)
	}
	if p.Sends() {
		p.agent.SetMaxMail(int64(next.Mail.MaxSize))
		p.office.Lists.MaxSize.Store(int64(next.Mail.MaxSize))
	}
	if p.mx != nil && (next.Mail.MaxSize != was.Mail.MaxSize || !slices.Equal(next.Mail.Milters, was.Mail.Milters)) {
		p.mx.Relieve(p.newMX(next.Mail))
	}
	p.agent.SetRoom(int64(next.Quota), int64(next.Headroom))
	return nil
}
