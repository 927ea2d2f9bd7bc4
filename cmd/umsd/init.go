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
recovery phrase once. The settings are domain, listen, advertise, quota, cache, headroom and
log_level; under [web], listen, cert_file and key_file; and under [discovery], enabled, resolver,
allow, ca_file and https_port.`,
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
	domain, phrase, err := f.create(s.dir())
	if err != nil {
		return err
	}
	s.Notef("Made the server of %s in %s.", domain, s.dir())
	s.Notef("Keep its recovery phrase off this machine. It is not shown again.")
	return cli.Print(s.Shell, struct {
		Domain   keys.Domain `json:"domain"`
		Recovery string      `json:"recovery"`
	}{domain, phrase.Words()}, s.Fit(phrase.Words())...)
}

// create makes a server in dir. A settings file that is there already is kept.
func (f founding) create(dir string) (keys.Domain, keys.Phrase, error) {
	name, err := keys.ParseDomain(f.domain)
	if err != nil {
		return "", keys.Phrase{}, cli.Usagef("--domain: %w", err)
	}
	if err := ta.CheckVacant(dir); err != nil {
		return "", keys.Phrase{}, err
	}
	switch old, unread := readSettings(dir); {
	case errors.Is(unread, ta.ErrNoData):
		err = f.writeSettings(dir, name)
	case unread == nil && (old.Domain.name != name || f.listen.text != "" || f.advertise.text != "" || f.linksOnly && old.Discovery.Enabled):
		err = fmt.Errorf("%s has a %s already, which these flags would change; edit or remove it", dir, settingsFile)
	default:
		err = unread
	}
	if err != nil {
		return "", keys.Phrase{}, err
	}
	phrase, err := ta.Init(dir, name)
	return name, phrase, err
}

func (f founding) writeSettings(dir string, name keys.Domain) error {
	s := settings{Domain: domain{name}, Listen: listenAddress{cmp.Or(f.listen.text, defaultListen)}}
	if err := errors.Join(s.Listen.settle(), durable.MkdirAll(dir)); err != nil {
		return err
	}
	var text bytes.Buffer
	err := template.Must(template.New(settingsFile).Parse(settingsTemplate)).Execute(&text, struct {
		Domain            keys.Domain
		Listen, Advertise string
		Discover          bool
	}{name, s.Listen.text, cmp.Or(f.advertise.text, s.advertised()[0]), !f.linksOnly})
	if err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(dir, settingsFile), text.Bytes())
}
