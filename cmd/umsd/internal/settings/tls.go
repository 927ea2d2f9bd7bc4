package settings

import (
	"fmt"
	"log/slog"
	"slices"

	"example.org/ums/gateways/autoconfig"
	"example.org/ums/gateways/door"
	"example.org/ums/gateways/relay"
	"example.org/ums/gateways/relay/mtasts"
	"example.org/ums/keys"
)

// tlsSettings say where the certificate of every port but the agent's comes from.
type tlsSettings struct {
	CertFile  string `toml:"cert_file"`
	KeyFile   string `toml:"key_file"`
	ACME      bool   `toml:"acme"`
	Email     string `toml:"email"`
	Directory string `toml:"directory"`
}

func (t tlsSettings) check(file source) error {
	if err := file.together("cert_file", t.CertFile, "key_file", t.KeyFile); err != nil {
		return err
	}
	if t.CertFile != "" && t.ACME {
		return fmt.Errorf("%s and cert_file both give the certificate; keep one", file.at("acme"))
	}
	return nil
}

// Certified reports whether there is a certificate that strangers could trust.
func (t tlsSettings) Certified() bool { return t.CertFile != "" || t.ACME }

// FindCertificates returns those that are set, or else a self-signed one. A nil authority
// dials ACME's as any program would.
func (s Settings) FindCertificates(dir string, domains []keys.Domain, authority relay.Dial, log *slog.Logger) (*door.Certificates, error) {
	from, setting := door.Settings{Names: s.SiteNames(domains), Dir: dir, Log: log}, ""
	switch {
	case s.TLS.ACME && s.Web.Listen.text == "":
		return nil, fmt.Errorf(`%s needs a web port for the authority to call; set listen = ":443" under [web]`, s.source.at("acme"))
	case s.TLS.ACME:
		from.ACME, setting = &door.ACME{Directory: s.TLS.Directory, Email: s.TLS.Email, Dial: authority}, "acme"
	case s.TLS.CertFile != "":
		from.CertFile, from.KeyFile, setting = within(dir, s.TLS.CertFile), within(dir, s.TLS.KeyFile), "cert_file"
	}
	certificates, err := from.Load()
	if err != nil && setting != "" {
		err = fmt.Errorf("%s: %w", s.source.at(setting), err)
	}
	return certificates, err
}

// SiteNames are those that a certificate should cover, the host name first.
func (s Settings) SiteNames(domains []keys.Domain) []string {
	names := []string{string(s.Host()), string(s.Domain.name)}
	for _, domain := range domains {
		names = append(names, mtasts.HostPrefix+string(domain), autoconfig.HostPrefix+string(domain))
	}
	return slices.Compact(names)
}

// CertificateSource says where to look for the certificate, and which names are in use.
func (s Settings) CertificateSource(dir string, domains []keys.Domain) door.Settings {
	from := door.Settings{Names: s.SiteNames(domains), Dir: dir}
	if s.Web.Listen.text == "" {
		from.Names = from.Names[:1] // The others are names of the web port.
	}
	if s.TLS.ACME {
		from.ACME = &door.ACME{Directory: s.TLS.Directory}
	} else if s.TLS.CertFile != "" {
		from.CertFile, from.KeyFile = within(dir, s.TLS.CertFile), within(dir, s.TLS.KeyFile)
	}
	return from
}
