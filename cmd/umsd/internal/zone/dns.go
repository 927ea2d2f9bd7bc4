package zone

import (
	"context"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/server"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/gateways/relay"
	"example.org/ums/keys"
	"example.org/ums/ta/cluster"
	"example.org/ums/ta/wire"
)

// Commands has the one method that returns it.
type Commands struct{ *server.Server }

// DNS returns `umsd dns`.
func (s Commands) DNS() *cobra.Command {
	var ports settings.PortFlags
	command := &cobra.Command{
		Use:   "dns",
		Short: "Print the DNS records to publish",
		Long: `Prints the records for each of the server's domains, in the form of a zone file, and makes the
DKIM key if there is none. It asks no name server. If you give serve its ports as flags, give the
same ones here. With --json, the value of a TXT record is in one piece, as web forms take it.`,
		Example: `  umsd dns
  umsd dns --mx :25 --imaps :993 --smtps :465 --json`,
		Args: cli.Args(0, 0),
		RunE: s.Operate(func(ctx context.Context, agent wire.Caller, _ []string) error {
			settings, err := s.Settings()
			if err != nil {
				return err
			}
			ports.Override(&settings)
			domains, err := wire.Domains.Call(ctx, agent, wire.Nothing{})
			if err != nil {
				return err
			}
			return s.printZones(settings, domains)
		}),
	}
	ports.AddFlags(command)
	return command
}

func (s Commands) printZones(own settings.Settings, domains []keys.Domain) error {
	if err := cluster.CheckFilled(s.Dir()); err != nil {
		return err
	}
	key, err := relay.LoadKey(s.Dir())
	if err != nil {
		return err
	}
	for _, domain := range domains {
		for _, r := range Records(own, domain, key) {
			lines := []string{r.Zone, ""}
			if r.Note != "" {
				lines = append([]string{"; " + r.Note}, lines...)
			}
			if err := cli.Print(s.Shell, r, lines...); err != nil {
				return err
			}
		}
	}
	for _, reminder := range reminders(own, domains) {
		if s.JSON {
			s.Notef("%s", reminder)
		} else if err := cli.Print(s.Shell, reminder, "; "+reminder); err != nil {
			return err
		}
	}
	return nil
}
