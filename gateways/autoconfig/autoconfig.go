// Package autoconfig tells mail clients how to reach a server, in the format
// that Thunderbird asks for and that others have adopted.
//
// Mount a [Service] at each of [Paths].
package autoconfig

import (
	"context"
	"encoding/xml"
	"net/http"
	"slices"
	"strings"

	"example.org/ums/keys"
)

// HostPrefix goes before a domain to name the site that clients ask first.
const HostPrefix = "autoconfig."

// Paths are where clients ask: on that site, and on the domain's own.
var Paths = []string{"/mail/config-v1.1.xml", "/.well-known/autoconfig/mail/config-v1.1.xml"}

// Security is how a connection to a port is protected.
type Security string

// The kinds of security, as the format spells them.
const (
	Implicit Security = "SSL"
	StartTLS Security = "STARTTLS"
	Plain    Security = "plain"
)

// Port is one that is open to clients.
type Port struct {
	Host     string   `xml:"hostname"`
	Number   uint16   `xml:"port"`
	Security Security `xml:"socketType"`
}

// Service serves the settings of one server.
type Service struct {
	// Domains returns those of the users' addresses, the server's own first.
	Domains func(context.Context) ([]keys.Domain, error)
	// IMAP and SMTP are in order of preference.
	IMAP, SMTP []Port
}

type clientConfig struct {
	XMLName  xml.Name `xml:"clientConfig"`
	Version  string   `xml:"version,attr"`
	Provider provider `xml:"emailProvider"`
}

type provider struct {
	ID        keys.Domain   `xml:"id,attr"`
	Domains   []keys.Domain `xml:"domain"`
	Name      keys.Domain   `xml:"displayName"`
	ShortName keys.Domain   `xml:"displayShortName"`
	Incoming  []server      `xml:"incomingServer"`
	Outgoing  []server      `xml:"outgoingServer"`
}

type server struct {
	Protocol string `xml:"type,attr"`
	Port
	User string `xml:"username"`
	// Login names the kind of SASL mechanism, and says nothing about TLS.
	Login string `xml:"authentication"`
}

// ServeHTTP names only the domain that was asked about, so that nobody learns
// from it which others share the server. It never says whether a user exists.
func (s Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if len(s.IMAP) == 0 || len(s.SMTP) == 0 {
		http.Error(w, "this server does not offer both IMAP and SMTP to mail clients", http.StatusNotFound)
		return
	}
	domains, err := s.Domains(r.Context())
	if err != nil {
		http.Error(w, "this server cannot answer now; try later", http.StatusServiceUnavailable)
		return
	}
	domain := domains[max(slices.Index(domains, asked(r)), 0)]
	text, err := xml.MarshalIndent(clientConfig{Version: "1.1", Provider: provider{
		ID: domain, Domains: []keys.Domain{domain}, Name: domain, ShortName: domain,
		Incoming: servers("imap", s.IMAP), Outgoing: servers("smtp", s.SMTP),
	}}, "", "  ")
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/xml; charset=utf-8")
	_, _ = w.Write(slices.Concat([]byte(xml.Header), text, []byte("\n"))) // A client that has left needs no answer.
}

// asked returns the domain of the address in a request, or else of its site.
func asked(r *http.Request) keys.Domain {
	name, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(r.Host), HostPrefix), ":")
	if address := r.URL.Query().Get("emailaddress"); address != "" {
		name = address[strings.LastIndex(address, "@")+1:]
	}
	domain, _ := keys.ParseDomain(name)
	return domain
}

func servers(protocol string, ports []Port) (all []server) {
	for _, port := range ports {
		all = append(all, server{protocol, port, "%EMAILADDRESS%", "password-cleartext"})
	}
	return all
}
