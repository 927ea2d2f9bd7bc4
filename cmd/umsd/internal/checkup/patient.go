// Package checkup takes a server to the doctor, for `umsd doctor` and the operator's view.
package checkup

import (
	"cmp"

	"example.org/ums/cmd/umsd/internal/doctor"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/cmd/umsd/internal/zone"
	"example.org/ums/gateways/relay"
	"example.org/ums/keys"
	"example.org/ums/ta"
)

// Patient describes the server to the doctor. An agent that question cannot reach is a finding.
func Patient(s settings.Settings, dir string, question func(*doctor.Patient) error) (doctor.Patient, error) {
	config, err := s.Agent(dir)
	if err != nil {
		return doctor.Patient{}, err
	}
	p := doctor.Patient{
		Dir: dir, Domain: s.Domain.Name(), Hostname: s.Host(), Network: config.Discovery, Policy: s.Policy(),
		Listeners: listeners(s), Headroom: cmp.Or(config.Headroom, ta.DefaultHeadroom), Secrets: s.Secrets(dir),
	}
	p.Silence = question(&p)
	domains := []keys.Domain{p.Domain}
	if p.State != nil {
		domains = p.State.Domains
	}
	p.Certificates = s.CertificateSource(dir, domains)
	if s.Mail.MX.IsSet() {
		p.Milters = s.Mail.MilterAddresses(dir)
	}
	key, err := relay.LoadKey(dir)
	if err != nil {
		return p, err
	}
	for _, domain := range domains {
		for _, r := range zone.Records(s, domain, key) {
			if r.Used {
				p.Records = append(p.Records, doctor.Record{Purpose: r.Purpose, Domain: domain, Name: r.Name, Value: r.Value, Line: r.Zone})
			}
		}
	}
	if s.Sends() {
		p.Relay = new(s.Relay(dir, p.Network))
		p.Relay.Smarthost, err = s.ReadSmarthost(dir)
	}
	return p, err
}

// listeners leaves out a port 0, since only the running server knows what that became.
func listeners(s settings.Settings) (all []doctor.Listener) {
	add := func(name string, at settings.ListenAddress, public uint16) {
		if at.Loopback() {
			public = 0
		}
		if at.Port() != 0 {
			all = append(all, doctor.Listener{Name: name, Address: at.String(), Public: public})
		}
	}
	add("listen", s.Listen, 0)
	add("web", s.Web.Listen, 0)
	add("metrics", s.Metrics, 0)
	add("mx", s.Mail.MX, cmp.Or(s.Mail.RemotePort, 25))
	ports := s.GatewayPorts()
	for _, name := range []string{"smtp", "smtps", "imap", "imaps", "nntp", "nntps", "irc", "ircs"} {
		add(name, *ports[name], ports[name].Port())
	}
	return all
}
