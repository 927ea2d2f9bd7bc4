// Package zone has the DNS records that a server's settings call for, and `umsd dns`, which prints them.
package zone

import (
	"fmt"
	"slices"
	"strings"

	"example.org/ums/cmd/umsd/internal/doctor"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/gateways/autoconfig"
	"example.org/ums/gateways/relay"
	"example.org/ums/gateways/relay/mtasts"
	"example.org/ums/keys"
	"example.org/ums/ta/discover"
)

// Record is one to publish in DNS.
type Record struct {
	Domain keys.Domain `json:"domain"`
	Name   string      `json:"name"`
	Type   string      `json:"type"`
	// Value is as a form at a DNS host takes it, and Zone is a zone file's line.
	Value string `json:"value"`
	Zone  string `json:"zone"`
	Note  string `json:"note,omitempty"`

	Purpose doctor.Purpose `json:"-"`
	// Used says that the settings rely on it now, so that the doctor looks for it.
	Used bool `json:"-"`
}

// line cuts a text into the strings of RFC 1035, section 3.3. None of ours has
// a character that would need escaping.
func (r Record) line() string {
	const ttl, maxString = 3600, 255
	data := r.Value
	if r.Type == "TXT" {
		var pieces []string
		for piece := range slices.Chunk([]byte(r.Value), maxString) {
			pieces = append(pieces, `"`+string(piece)+`"`)
		}
		data = strings.Join(pieces, " ")
	}
	return fmt.Sprintf("%s. %d IN %s %s", r.Name, ttl, r.Type, data)
}

// zone is the records that a server's settings call for at one of its domains.
type zone struct {
	settings.Settings
	domain  keys.Domain
	records []Record
}

// Records returns those for one of the server's domains.
func Records(s settings.Settings, domain keys.Domain, key *relay.Key) []Record {
	z := zone{Settings: s, domain: domain}
	z.addReceiving()
	z.addSending(key)
	z.addDiscovery()
	z.addClients()
	return z.records
}

func (z *zone) add(purpose doctor.Purpose, used bool, prefix, kind, value, note string) {
	r := Record{Domain: z.domain, Name: prefix + string(z.domain), Type: kind, Value: value, Note: note, Purpose: purpose, Used: used}
	r.Zone = r.line()
	z.records = append(z.records, r)
}

// target is the host name as a record spells it.
func (z *zone) target() string { return string(z.Host()) + "." }

func (z *zone) addReceiving() {
	note, receives := "Mail from the internet comes here, to port 25.", z.Mail.MX.IsSet()
	if !receives {
		note = "Mail from the internet. Publish this once mx is set, which it is not."
	}
	z.add(doctor.MX, receives, "", "MX", "10 "+z.target(), note)
	if z.TLS.Certified() {
		asks := receives && z.Web.Listen.IsSet()
		z.add(doctor.Alias, asks, mtasts.HostPrefix, "CNAME", z.target(), "MTA-STS asks senders for verified TLS. It needs the web port on 443.")
		z.add(doctor.MTASTS, asks, mtasts.RecordPrefix, "TXT", z.Policy().Record(), "")
	}
}

// addSending is gentle with mail that fails the checks while an old server may
// still be sending some.
func (z *zone) addSending(key *relay.Key) {
	note, failures := "SPF says who may send.", "quarantine"
	if z.Smarthost.Address.IsSet() {
		note += " Add the include: that the smarthost's operator gives, before ~all."
	}
	if z.Mail.OldServer.IsSet() {
		note, failures = note+" Keep the old server in it while that sends.", "none"
	}
	z.add(doctor.SPF, z.Sends(), "", "TXT", "v=spf1 mx ~all", note)
	z.add(doctor.DKIM, z.Sends(), relay.RecordPrefix, "TXT", key.Record(), "DKIM has the key that signs.")
	z.add(doctor.DMARC, z.Sends(), "_dmarc.", "TXT", "v=DMARC1; p="+failures, "DMARC says what to do with mail that passes neither.")
}

// addDiscovery announces no server that looks nobody up: it would refuse those who found
// it, and their mail would wait where it could have come as internet mail.
func (z *zone) addDiscovery() {
	if !z.Discovery.Enabled {
		return
	}
	if z.domain != z.Domain.Name() {
		z.add(doctor.Discovery, true, discover.SRVPrefix, "SRV", "0 0 0 .", "Other organisations reach this domain by internet mail, and not sealed.")
		return
	}
	z.add(doctor.Discovery, true, discover.SRVPrefix, "SRV", fmt.Sprintf("0 0 443 %s.", z.domain),
		fmt.Sprintf("Other ums servers send sealed. Publish this only once https://%s%s answers.", z.domain, discover.Path))
}

// addClients follows RFC 6186 and RFC 8314, section 5.1, and prefers TLS from the start.
func (z *zone) addClients() {
	described := z.Web.Listen.IsSet() && (z.Mail.IMAPS.IsSet() || z.Mail.IMAP.IsSet()) && (z.Mail.SMTPS.IsSet() || z.Mail.SMTP.IsSet())
	z.add(doctor.Alias, described, autoconfig.HostPrefix, "CNAME", z.target(), "Mail clients find their settings.")
	for _, service := range []struct {
		name     string
		priority int
		at       settings.ListenAddress
	}{{"imaps", 0, z.Mail.IMAPS}, {"imap", 10, z.Mail.IMAP}, {"submissions", 0, z.Mail.SMTPS}, {"submission", 10, z.Mail.SMTP}} {
		if service.at.Port() != 0 && !service.at.Loopback() {
			z.add(doctor.Clients, true, "_"+service.name+"._tcp.", "SRV", fmt.Sprintf("%d 1 %d %s", service.priority, service.at.Port(), z.target()), "")
		}
	}
}

// reminders are about what cannot be printed as a record.
func reminders(s settings.Settings, domains []keys.Domain) []string {
	machine := "this machine"
	if s.Cluster.Address.String() != "" {
		machine = "each node"
	}
	all := []string{
		fmt.Sprintf("Give %s an A record for %s, and an AAAA record if it has IPv6.", s.Host(), machine),
		fmt.Sprintf("Ask whoever provides those addresses for PTR records that name %s.", s.Host()),
	}
	if !s.Discovery.Enabled {
		all = append(all, "Publish no "+strings.TrimSuffix(discover.SRVPrefix, ".")+" record while discovery is off, or mail from other ums servers waits.")
	}
	if s.TLS.CertFile != "" {
		all = append(all, "The certificate should cover "+strings.Join(s.SiteNames(domains), ", ")+".")
	}
	return all
}
