package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ta"
)

func (s *server) serveCommand() *cobra.Command {
	var f founding
	var ports portFlags
	var parents parentFlag
	var offer offerSettings
	var create bool
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Runs the server until SIGTERM or Ctrl-C, and prints a line that starts with "ready" once it is
listening, with every address. Flags override umsd.toml. An empty data directory is an error, since
it may be a disk that is not mounted, unless --init is given.

On SIGHUP it reads umsd.toml again, and logs what has changed and what needs a restart. On SIGTERM
it lets mail that is about to be confirmed finish, and ends within 30 seconds; a second signal
ends it at once.

Users may write to the internet once there is an --mx or a --smarthost. Off loopback, a password
is taken only over TLS, with the certificate under [tls] or else a self-signed one.`,
		Example: `  umsd serve
  umsd serve --web :443 --mx :25 --smtps :465 --imaps :993
  umsd serve --metrics 127.0.0.1:9642
  umsd serve --parent hub.example --parent spare.example
  umsd serve --parent hub.example --offer-mirror 20GiB
  umsd serve --init --domain example.org`,
		Args: cli.Args(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			if create && ta.CheckVacant(s.dir()) == nil {
				if err := s.found(f); err != nil {
					return err
				}
				f = founding{} // They are in the settings now.
			}
			read := func() (settings, error) {
				settings, err := readSettings(s.dir())
				if err != nil {
					return settings, err
				}
				if err := settings.override(f); err != nil {
					return settings, err
				}
				if err := parents.check(settings.Domain, "--parent"); err != nil {
					return settings, cli.Usagef("%w", err)
				} else if len(parents) > 0 {
					settings.Router.Parents = parents
				}
				ports.override(&settings)
				settings.LogFormat.json = settings.LogFormat.json || s.JSON
				err = settings.Directory.override(offer)
				return settings, err
			}
			return runService(command.Context(), s.Shell, s.dir(), command.Root().Version, read)
		},
	}
	f.addFlags(command)
	ports.addFlags(command)
	offer.addFlags(command)
	command.Flags().Var(&parents, "parent", "the server to join in the router's tree; further ones are fallbacks")
	command.Flags().BoolVar(&create, "init", false, "make the server first, if the directory has none")
	return command
}

func (s *settings) override(f founding) error {
	var asked domain
	if f.domain != "" && (asked.UnmarshalText([]byte(f.domain)) != nil || asked != s.Domain) {
		return fmt.Errorf("this is the server of %s, and --domain says %q", s.Domain.name, f.domain)
	}
	if f.advertise.text != "" {
		s.Advertise = []endpoint{f.advertise}
	}
	if f.linksOnly {
		s.Discovery.Enabled = false
	}
	s.Listen = cmp.Or(f.listen, s.Listen)
	return nil
}
