package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"text/template"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/gateways/relay"
	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/ta"
)

//go:embed umsd.toml.tmpl
var settingsTemplate string

// founding is what a new server is told.
type founding struct {
	domain    string
	listen    listenAddress
	advertise endpoint
	// linksOnly turns discovery off.
	linksOnly bool
}

func (f *founding) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&f.domain, "domain", "", "the `domain` of your users' addresses")
	command.Flags().Var(&f.listen, "listen", "where to listen for users and other servers (default "+defaultListen+")")
	command.Flags().Var(&f.advertise, "advertise", "where they reach this server (default: the domain, at that port)")
	command.Flags().BoolVar(&f.linksOnly, "links-only", false, "know other servers by their peer links alone, and never ask DNS for one")
}

func (s *server) initCommand() *cobra.Command {
	var f founding
	command := &cobra.Command{
		Use:   "init --domain D",
		Short: "Make a server's key, store and settings",
		Long: `Makes a server's key, its empty store and a commented umsd.toml, and shows the organisation's
recovery phrase once. The settings are domain, hostname, listen, advertise, quota, cache,
headroom, log_level, log_format and metrics;
under [tls], cert_file, key_file, acme, email and directory; under [web], listen, plain and url;
under [mail], mx, smtp, smtps, imap, imaps, nntp, nntps, max_size, milters, old_server, send,
mta_sts and remote_port; under [chat], irc and ircs;
under [smarthost], address, user, password_file and require_tls; under
[replicas], model, preset, priority and reconcile; under [router], parents; under [directory],
replicas, read_quorum, write_quorum, size, offer_mirror and offer_each; under [discovery],
enabled, resolver, allow, ca_file and https_port; and under [cluster], address, listen, nats,
nats_ca_file, nats_creds_file, nats_user, nats_password_file, nats_system_creds_file,
nats_system_user, nats_system_password_file and nats_syncs_always.`,
		Example: `  umsd init --domain example.org
  umsd init --domain example.org --listen :4642 --advertise ums.example.org:4642`,
		Args: cli.Args(0, 0),
		RunE: func(*cobra.Command, []string) error {
			if err := s.found(f); err != nil {
				return err
			}
			s.Notef("Next: `umsd serve`, and `umsd user add NAME` for each person.")
			return nil
		},
	}
	f.addFlags(command)
	return command
}

func (s *server) found(f founding) error {
	if f.domain == "" {
		return cli.Usagef("a new server needs its domain, as in --domain example.org")
	}
	name, err := f.create(s.dir(), func(name keys.Domain, phrase keys.Phrase) error {
		s.Notef("Keep this recovery phrase off this machine. It is not shown again.")
		return cli.Print(s.Shell, struct {
			Domain   keys.Domain `json:"domain"`
			Recovery string      `json:"recovery"`
		}{name, phrase.Words()}, s.Fit(phrase.Words())...)
	})
	if err == nil {
		s.Notef("Made the server of %s in %s.", name, s.dir())
	}
	return err
}

// create makes a server in dir, but only once its phrase has been shown.
// A settings file that is there already is kept.
func (f founding) create(dir string, show func(keys.Domain, keys.Phrase) error) (keys.Domain, error) {
	name, err := keys.ParseDomain(f.domain)
	if err != nil {
		return "", cli.Usagef("--domain: %w", err)
	}
	if err := cmp.Or(ta.CheckVacant(dir), durable.MkdirAll(dir)); err != nil {
		return "", err
	}
	old, err := readSettings(dir)
	vacant := errors.Is(err, ta.ErrNoData)
	switch {
	case err != nil && !vacant:
		return "", err
	case err == nil && (old.Domain.name != name || f.listen.text != "" || f.advertise.text != "" || f.linksOnly && old.Discovery.Enabled):
		return "", fmt.Errorf("%s has a %s already, which these flags would change; edit or remove it", dir, settingsFile)
	}
	phrase := keys.NewPhrase()
	if err = show(name, phrase); err == nil && vacant {
		err = f.writeSettings(dir, name)
	}
	if err != nil {
		return "", err
	}
	// Made later, it would belong to whoever first ran `umsd dns`, who may be root.
	if _, err := relay.LoadKey(dir); err != nil {
		return "", err
	}
	return name, ta.Init(dir, name, phrase)
}

func (f founding) writeSettings(dir string, name keys.Domain) error {
	text, err := f.settingsText(name)
	if err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(dir, settingsFile), []byte(text))
}

func (f founding) settingsText(name keys.Domain) (string, error) {
	s := settings{Domain: domain{name}, Listen: listenAddress{cmp.Or(f.listen.text, defaultListen)}}
	if err := s.Listen.settle(); err != nil {
		return "", err
	}
	var text bytes.Buffer
	err := template.Must(template.New(settingsFile).Parse(settingsTemplate)).Execute(&text, struct {
		Domain            keys.Domain
		Listen, Advertise string
		Discover          bool
	}{name, s.Listen.text, cmp.Or(f.advertise.text, s.advertised()[0]), !f.linksOnly})
	return text.String(), err
}
