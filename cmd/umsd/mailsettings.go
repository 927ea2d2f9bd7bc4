package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/gateways/relay"
)

// mailPorts say where the mail gateways listen. An empty one stays shut.
type mailPorts struct {
	MX    listenAddress `toml:"mx"`
	SMTP  listenAddress `toml:"smtp"`
	SMTPS listenAddress `toml:"smtps"`
	IMAP  listenAddress `toml:"imap"`
	IMAPS listenAddress `toml:"imaps"`
	NNTP  listenAddress `toml:"nntp"`
	NNTPS listenAddress `toml:"nntps"`
}

type mailSettings struct {
	mailPorts
	MaxSize   cli.Size        `toml:"max_size"`
	Milters   []filterAddress `toml:"milters"`
	OldServer endpoint        `toml:"old_server"`
	// Send is nil unless it is set.
	Send       *bool      `toml:"send"`
	MTASTS     policyMode `toml:"mta_sts"`
	RemotePort uint16     `toml:"remote_port"`
}

// sends reports whether mail may leave for the internet. Unless told otherwise,
// a server that was not set up for internet mail never sends any.
func (s settings) sends() bool {
	if s.Mail.Send != nil {
		return *s.Mail.Send
	}
	return s.Mail.MX.text != "" || s.Smarthost.Address.text != ""
}

type smarthostSettings struct {
	Address      endpoint `toml:"address"`
	User         string   `toml:"user"`
	PasswordFile string   `toml:"password_file"`
	RequireTLS   bool     `toml:"require_tls"`
}

func (h smarthostSettings) check(file source) error {
	switch {
	case h.User != "" && h.PasswordFile == "":
		return fmt.Errorf("%s needs a password_file beside it; set both or neither", file.at("user"))
	case h.User == "" && h.PasswordFile != "":
		return fmt.Errorf("%s needs a user beside it; set both or neither", file.at("password_file"))
	case h.User != "" && !h.RequireTLS:
		return fmt.Errorf("%s cannot be false with a user, as a password goes only over verified TLS; remove one of them", file.at("require_tls"))
	}
	return nil
}

// smarthost returns the settings as package relay takes them.
func (s settings) smarthost(dir string) (relay.Smarthost, error) {
	host := relay.Smarthost{Address: s.Smarthost.Address.text, User: s.Smarthost.User, Lax: !s.Smarthost.RequireTLS}
	if host.User == "" {
		return host, nil
	}
	if host.Address == "" {
		return host, fmt.Errorf("%s is for a smarthost that has no address; add %s", s.source.at("user"), examples["address"])
	}
	var err error
	if host.Password, err = readPassword(within(dir, s.Smarthost.PasswordFile)); err != nil {
		return host, fmt.Errorf("%s: %w", s.source.at("password_file"), err)
	}
	return host, nil
}

func readPassword(path string) (string, error) {
	const maxPassword = 4096
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(cli.Text(file), maxPassword+1))
	password := strings.TrimRight(string(text), "\r\n")
	if password == "" || len(text) > maxPassword || strings.ContainsAny(password, "\r\n\x00") {
		return "", cmp.Or(err, errors.New("it must hold the password alone, on one line"))
	}
	return password, err
}

// chatPorts say where the IRC gateway listens.
type chatPorts struct {
	IRC  listenAddress `toml:"irc"`
	IRCS listenAddress `toml:"ircs"`
}

// portFlags override the settings that say what is served where.
type portFlags struct {
	mailPorts
	chat      chatPorts
	web       listenAddress
	metrics   listenAddress
	smarthost endpoint
}

func (p *portFlags) addFlags(command *cobra.Command) {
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

func (p portFlags) override(s *settings) {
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
