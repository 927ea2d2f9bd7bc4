// Package founding makes a new server, for `umsd init`, `serve --init` and the demo.
package founding

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/server"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/gateways/relay"
	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/datadir"
)

// Commands has the one method that returns it.
type Commands struct{ *server.Server }

// Init returns `umsd init`.
func (s Commands) Init() *cobra.Command {
	var f settings.Founding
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
			if err := Found(s.Server, f); err != nil {
				return err
			}
			s.Notef("Next: `umsd serve`, and `umsd user add NAME` for each person.")
			return nil
		},
	}
	f.AddFlags(command)
	return command
}

// Found makes the server, and shows its recovery phrase.
func Found(s *server.Server, f settings.Founding) error {
	if f.Domain == "" {
		return cli.Usagef("a new server needs its domain, as in --domain example.org")
	}
	name, err := Create(s.Dir(), f, func(name keys.Domain, phrase keys.Phrase) error {
		s.Notef("Keep this recovery phrase off this machine. It is not shown again.")
		return cli.Print(s.Shell, struct {
			Domain   keys.Domain `json:"domain"`
			Recovery string      `json:"recovery"`
		}{name, phrase.Words()}, s.Fit(phrase.Words())...)
	})
	if err == nil {
		s.Notef("Made the server of %s in %s.", name, s.Dir())
	}
	return err
}

// Create makes a server in dir, but only once its phrase has been shown.
// A settings file that is there already is kept.
func Create(dir string, f settings.Founding, show func(keys.Domain, keys.Phrase) error) (keys.Domain, error) {
	name, err := keys.ParseDomain(f.Domain)
	if err != nil {
		return "", cli.Usagef("--domain: %w", err)
	}
	if err := cmp.Or(datadir.CheckVacant(dir), durable.MkdirAll(dir)); err != nil {
		return "", err
	}
	old, err := settings.Read(dir)
	vacant := errors.Is(err, datadir.ErrNoData)
	switch {
	case err != nil && !vacant:
		return "", err
	case err == nil && (old.Domain.Name() != name || f.Listen.IsSet() || f.Advertise.IsSet() || f.LinksOnly && old.Discovery.Enabled):
		return "", fmt.Errorf("%s has a %s already, which these flags would change; edit or remove it", dir, settings.File)
	}
	phrase := keys.NewPhrase()
	if err = show(name, phrase); err == nil && vacant {
		err = f.Write(dir, name)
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
