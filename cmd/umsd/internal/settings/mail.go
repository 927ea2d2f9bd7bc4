package settings

import (
	"fmt"
	"time"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/gateways/relay"
	"example.org/ums/gateways/relay/mtasts"
	"example.org/ums/ta/discover"
)

// Mail is the section [mail].
type Mail struct {
	mailPorts
	MaxSize   cli.Size `toml:"max_size"`
	Milters   []milter `toml:"milters"`
	OldServer Endpoint `toml:"old_server"`
	// Send is nil unless it is set.
	Send       *bool      `toml:"send"`
	MTASTS     policyMode `toml:"mta_sts"`
	RemotePort uint16     `toml:"remote_port"`
}

// Sends reports whether mail may leave for the internet. Unless told otherwise,
// a server that was not set up for internet mail never sends any.
func (s Settings) Sends() bool {
	if s.Mail.Send != nil {
		return *s.Mail.Send
	}
	return s.Mail.MX.text != "" || s.Smarthost.Address.text != ""
}

type smarthostSettings struct {
	Address      Endpoint `toml:"address"`
	User         string   `toml:"user"`
	PasswordFile string   `toml:"password_file"`
	RequireTLS   bool     `toml:"require_tls"`
}

func (h smarthostSettings) check(file source) error {
	if err := file.together("user", h.User, "password_file", h.PasswordFile); err != nil {
		return err
	}
	if h.User != "" && !h.RequireTLS {
		return fmt.Errorf("%s cannot be false with a user, as a password goes only over verified TLS; remove one of them", file.at("require_tls"))
	}
	return nil
}

// ReadSmarthost returns the settings as package relay takes them.
func (s Settings) ReadSmarthost(dir string) (relay.Smarthost, error) {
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

// Policy is what other servers are asked of their mail to this one.
func (s Settings) Policy() mtasts.Policy {
	const week = 7 * 24 * time.Hour
	return mtasts.Policy{Mode: s.Mail.MTASTS.mode, MX: []string{string(s.Host())}, MaxAge: week}
}

// Relay returns the settings as package relay takes them, but for the smarthost and the key.
// Mail reaches other servers as discovery does.
func (s Settings) Relay(dir string, network discover.Config) relay.Config {
	finder := discover.New(network)
	return relay.Config{
		Hostname: s.Host(), Dir: dir, OldServer: s.Mail.OldServer.text,
		Resolver: finder.Resolver(), DialGuarded: finder.DialGuarded, DialTrusted: finder.DialTrusted,
		Roots: network.Roots, HTTPSPort: network.HTTPSPort, SMTPPort: s.Mail.RemotePort,
	}
}

// MilterAddresses reads the paths of sockets as relative to the data directory.
func (m Mail) MilterAddresses(dir string) (all []string) {
	for _, milter := range m.Milters {
		all = append(all, milter.in(dir))
	}
	return all
}
