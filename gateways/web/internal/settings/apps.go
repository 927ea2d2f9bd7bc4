package settings

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/keys"
)

// port is the one that apps should use for some protocol.
type port struct {
	user.Client
	Title string
}

// securities are in order of preference.
var securities = []string{"TLS", "STARTTLS", "none"}

// best returns nil if no port speaks a protocol.
func (p pages) best(protocol, title string) *port {
	speaking := slices.DeleteFunc(slices.Clone(p.Clients), func(c user.Client) bool { return c.Protocol != protocol })
	if len(speaking) == 0 {
		return nil
	}
	return &port{slices.MinFunc(speaking, func(a, b user.Client) int {
		return cmp.Compare(slices.Index(securities, a.Security), slices.Index(securities, b.Security))
	}), title}
}

func (p port) url(name keys.Name) string {
	scheme := p.Protocol
	if p.Security == "TLS" {
		scheme += "s"
	}
	return fmt.Sprintf("%s://%s@%s/", scheme, name, net.JoinHostPort(p.Host, strconv.Itoa(p.Port)))
}

// Encrypted reports whether the port has TLS, from the start or later.
func (p port) Encrypted() bool { return p.Security != "none" }

// apps is what other programs are told. A port is nil if it is not open.
type apps struct {
	tab
	IMAP, SMTP, IRC, NNTP *port
}

func (p pages) apps(v *user.Visit) apps {
	return apps{p.tab(v, appsPath), p.best("imap", "Incoming (IMAP)"), p.best("smtp", "Outgoing (SMTP)"), p.best("irc", "IRC"), p.best("nntp", "NNTP")}
}

// Mail reports whether a mail app can both read and send.
func (a apps) Mail() bool { return a.IMAP != nil && a.SMTP != nil }

// Fingerprints returns those of the certificates that are self-signed.
func (a apps) Fingerprints() (all []string) {
	for _, p := range []*port{a.IMAP, a.SMTP, a.IRC, a.NNTP} {
		if p != nil && p.Fingerprint != "" && !slices.Contains(all, p.Fingerprint) {
			all = append(all, p.Fingerprint)
		}
	}
	return all
}

// Mutt returns lines for a muttrc. It needs [apps.Mail].
func (a apps) Mutt() string {
	force := "no"
	if a.IMAP.Encrypted() && a.SMTP.Encrypted() {
		force = "yes"
	}
	return fmt.Sprintf(`set from = %s
set folder = %s
set smtp_url = %s
set ssl_force_tls = %s
set spoolfile = +INBOX record = +Sent postponed = +Drafts trash = +Trash
unignore sender reply-to x-ums-signer x-ums-warning`, a.Address, a.IMAP.url(a.Address.Name()), a.SMTP.url(a.Address.Name()), force)
}

// WeeChat returns the command that adds the server, or nothing for a port that needs
// STARTTLS, which WeeChat lacks. It has each option under two names: before version 4
// WeeChat skips -tls without a word, and would send the password in the clear.
func (a apps) WeeChat() string {
	security := "-notls"
	switch {
	case a.IRC.Security == "STARTTLS":
		return ""
	case a.IRC.Fingerprint != "":
		digits := strings.ToLower(strings.ReplaceAll(a.IRC.Fingerprint, ":", ""))
		security = "-tls -ssl -tls_fingerprint=" + digits + " -ssl_fingerprint=" + digits
	case a.IRC.Encrypted():
		security = "-tls -ssl"
	}
	return fmt.Sprintf("/server add ums %s/%d %s -nicks=%s -password=APP-PASSWORD", a.IRC.Host, a.IRC.Port, security, a.Address.Name())
}

var appsView = newView[apps]("apps.html")

func (p pages) showApps(v *user.Visit) error {
	shown := p.apps(v)
	return appsView.Show(v.Visit, shown.head(), shown)
}
