package doctor

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"slices"
	"time"
)

// renewalLead is how long before its end a certificate should have been replaced.
const renewalLead = 14 * 24 * time.Hour

func (e *examination) certificates(context.Context) (findings []Finding) {
	if e.Certificates.CertFile == "" && e.Certificates.ACME == nil {
		if !slices.ContainsFunc(e.Listeners, func(l Listener) bool { return l.Public != 0 }) {
			return nil
		}
		return []Finding{check{Certificate, string(e.Hostname)}.found(Warning, "it is self-signed, so mail clients question it").
			mend("set acme = true under [tls], or cert_file and key_file")}
	}
	for _, name := range e.Certificates.Names {
		finding := e.certificate(name)
		// The other names are served only if DNS leads here, which their own checks find out.
		if finding.Verdict == Failure && name != string(e.Hostname) {
			finding.Verdict = Warning
		}
		// One file serves all names, and a fault of it is told once.
		repeats := func(earlier Finding) bool { return earlier.Verdict != OK && earlier.Detail == finding.Detail }
		if !slices.ContainsFunc(findings, repeats) {
			findings = append(findings, finding)
		}
	}
	return findings
}

func (e *examination) certificate(name string) Finding {
	c, renew := check{Certificate, name}, "renew it, and put it in "+e.Certificates.CertFile
	byACME := e.Certificates.ACME != nil
	if byACME {
		renew = "have " + name + " lead to this server's web port on 443, and restart the server; its log has the authority's answer"
	}
	held, err := e.Certificates.Held(name)
	switch {
	case byACME && errors.Is(err, fs.ErrNotExist):
		return c.found(Failure, "ACME has issued none for %s yet", name).mend("%s", renew)
	case err != nil && byACME:
		return c.found(Failure, "it cannot be used: %v", err).mend("remove its file under acme/ in the data directory, and restart the server")
	case err != nil:
		return c.found(Failure, "it cannot be used: %v", err).mend("cert_file and key_file must be PEM files that belong together, and that the server's user can read")
	}
	leaf := held.Leaf
	left, until := leaf.NotAfter.Sub(e.now), leaf.NotAfter.UTC().Format(time.DateOnly)
	switch {
	case left < 0:
		return c.found(Failure, "it expired on %s", until).mend("%s", renew)
	case e.now.Before(leaf.NotBefore):
		return c.found(Failure, "it is not valid before %s", leaf.NotBefore.UTC().Format(time.DateTime)).mend("check this machine's clock")
	case leaf.VerifyHostname(name) != nil:
		return c.found(Failure, "it does not cover %s", name).mend("get one for all the names that `umsd dns` lists")
	}
	if err := e.verify(held); err != nil {
		return c.found(Failure, "it is not trusted: %v", err).mend("give cert_file the whole chain, as in fullchain.pem, from an authority that others trust")
	}
	// A certificate that lives for days is always near its end.
	if left < min(renewalLead, leaf.NotAfter.Sub(leaf.NotBefore)/4) {
		return c.found(Warning, "it expires on %s", until).mend("%s", renew)
	}
	return c.found(OK, "valid until %s", until)
}

// verify takes the word of the system's authorities, or of those in the settings.
func (e *examination) verify(held tls.Certificate) error {
	options := x509.VerifyOptions{Intermediates: x509.NewCertPool(), CurrentTime: e.now}
	for _, der := range held.Certificate[1:] {
		intermediate, err := x509.ParseCertificate(der)
		if err != nil {
			return err
		}
		options.Intermediates.AddCert(intermediate)
	}
	_, err := held.Leaf.Verify(options)
	if options.Roots = e.Network.Roots; err != nil && options.Roots != nil {
		_, err = held.Leaf.Verify(options)
	}
	return err
}
