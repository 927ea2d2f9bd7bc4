package settings

import (
	"cmp"

	"github.com/spf13/cobra"
)

// mailPorts say where the mail gateways listen. An empty one stays shut.
type mailPorts struct {
	MX    ListenAddress `toml:"mx"`
	SMTP  ListenAddress `toml:"smtp"`
	SMTPS ListenAddress `toml:"smtps"`
	IMAP  ListenAddress `toml:"imap"`
	IMAPS ListenAddress `toml:"imaps"`
	NNTP  ListenAddress `toml:"nntp"`
	NNTPS ListenAddress `toml:"nntps"`
}

// chatPorts say where the IRC gateway listens.
type chatPorts struct {
	IRC  ListenAddress `toml:"irc"`
	IRCS ListenAddress `toml:"ircs"`
}

// PortFlags override the settings that say what is served where.
type PortFlags struct {
	mailPorts
	chat      chatPorts
	web       ListenAddress
	metrics   ListenAddress
	smarthost Endpoint
}

// AddFlags gives a command the flags.
func (p *PortFlags) AddFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.Var(&p.web, "web", "where to serve the web interface, /.well-known/ums, the MTA-STS policy, mail clients' settings, feeds and webhooks")
	flags.Var(&p.MX, "mx", "where to take mail from the internet")
	flags.Var(&p.SMTP, "smtp", "where hosted users submit mail, with STARTTLS")
	flags.Var(&p.SMTPS, "smtps", "the same, starting with TLS")
	flags.Var(&p.NNTP, "nntp", "where hosted users read and post news, with STARTTLS")
	flags.Var(&p.NNTPS, "nntps", "the same, starting with TLS")
	flags.Var(&p.IMAP, "imap", "where hosted users read mail, with STARTTLS")
	flags.Var(&p.IMAPS, "imaps", "the same, starting with TLS")
	flags.Var(&p.chat.IRC, "irc", "where hosted users chat, with STARTTLS")
	flags.Var(&p.chat.IRCS, "ircs", "the same, starting with TLS")
	flags.Var(&p.metrics, "metrics", "where to serve /metrics for Prometheus, /healthz and /readyz")
	flags.Var(&p.smarthost, "smarthost", "a server through which to send internet mail")
}

// Override puts those that were given in place of the settings.
func (p PortFlags) Override(s *Settings) {
	s.Web.Listen, s.Smarthost.Address = cmp.Or(p.web, s.Web.Listen), cmp.Or(p.smarthost, s.Smarthost.Address)
	s.Metrics = cmp.Or(p.metrics, s.Metrics)
	s.Chat = chatPorts{IRC: cmp.Or(p.chat.IRC, s.Chat.IRC), IRCS: cmp.Or(p.chat.IRCS, s.Chat.IRCS)}
	s.Mail.mailPorts = mailPorts{
		MX:   cmp.Or(p.MX, s.Mail.MX),
		SMTP: cmp.Or(p.SMTP, s.Mail.SMTP), SMTPS: cmp.Or(p.SMTPS, s.Mail.SMTPS),
		IMAP: cmp.Or(p.IMAP, s.Mail.IMAP), IMAPS: cmp.Or(p.IMAPS, s.Mail.IMAPS),
		NNTP: cmp.Or(p.NNTP, s.Mail.NNTP), NNTPS: cmp.Or(p.NNTPS, s.Mail.NNTPS),
	}
}

// GatewayPorts has the settings that say where gateways listen, by the names of their flags.
func (s *Settings) GatewayPorts() map[string]*ListenAddress {
	return map[string]*ListenAddress{
		"mx": &s.Mail.MX, "smtp": &s.Mail.SMTP, "smtps": &s.Mail.SMTPS, "imap": &s.Mail.IMAP, "imaps": &s.Mail.IMAPS,
		"nntp": &s.Mail.NNTP, "nntps": &s.Mail.NNTPS, "irc": &s.Chat.IRC, "ircs": &s.Chat.IRCS, "web": &s.Web.Listen,
	}
}

// Borrow takes the ports that the settings lack from other nodes, so that what the server
// does and says of itself is the same whichever leads.
func (s *Settings) Borrow(ports map[string]string) {
	for name, at := range s.GatewayPorts() {
		at.text = cmp.Or(at.text, ports[name])
	}
}

// ServesClients reports whether any port is for hosted accounts.
func (s Settings) ServesClients() bool {
	return s.Mail.mailPorts != (mailPorts{MX: s.Mail.MX}) || s.Chat != (chatPorts{}) || s.Web.Listen.IsSet()
}
