package main

import (
	"context"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/gateways/relay"
	"example.org/ums/keys"
	"example.org/ums/ta/cluster"
	"example.org/ums/ta/wire"
)

func (s *server) dnsCommand() *cobra.Command {
	var ports portFlags
	command := &cobra.Command{
		Use:   "dns",
		Short: "Print the DNS records to publish",
		Long: `Prints the records for each of the server's domains, in the form of a zone file, and makes the
DKIM key if there is none. It asks no name server. If you give serve its ports as flags, give the
same ones here. With --json, the value of a TXT record is in one piece, as web forms take it.`,
		Example: `  umsd dns
  umsd dns --mx :25 --imaps :993 --smtps :465 --json`,
		Args: cli.Args(0, 0),
		RunE: s.operate(func(ctx context.Context, agent wire.Caller, _ []string) error {
			settings, err := readSettings(s.dir())
			if err != nil {
				return err
			}
			ports.override(&settings)
			domains, err := wire.Domains.Call(ctx, agent, wire.Nothing{})
			if err != nil {
				return err
			}
			return s.printZones(settings, domains)
		}),
	}
	ports.addFlags(command)
	return command
}

func (s *server) printZones(settings settings, domains []keys.Domain) error {
	if err := cluster.CheckFilled(s.dir()); err != nil {
		return err
	}
	key, err := relay.LoadKey(s.dir())
	if err != nil {
		return err
	}
	for _, domain := range domains {
		for _, r := range settings.zone(domain, key) {
			lines := []string{r.Zone, ""}
			if r.Note != "" {
				lines = append([]string{"; " + r.Note}, lines...)
			}
			if err := cli.Print(s.Shell, r, lines...); err != nil {
				return err
			}
		}
	}
	for _, reminder := range settings.reminders(domains) {
		if s.JSON {
			s.Notef("%s", reminder)
		} else if err := cli.Print(s.Shell, reminder, "; "+reminder); err != nil {
			return err
		}
	}
	return nil
}
