package addresses

import (
	"context"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

type domainResult struct {
	Domain keys.Domain `json:"domain"`
	// Own is set for the one in the settings, at which accounts are.
	Own bool `json:"own"`
}

// Domain returns `umsd domain`.
func (s Commands) Domain() *cobra.Command {
	return cli.Group("domain", "Manage the domains that this server takes mail for",
		&cobra.Command{
			Use:   "add DOMAIN",
			Short: "Take mail for a further domain",
			Long: `Takes mail for a further domain. Every user gets mail at their name there, and may send as it.
Accounts stay at the server's own domain. "umsd dns" then prints the records to publish.`,
			Example: "  umsd domain add example.net",
			Args:    cli.Args(1, 1), RunE: s.Operate(s.changeDomain(wire.AddDomain, "added")),
		},
		&cobra.Command{
			Use: "ls", Short: "List the domains, the server's own first", Example: "  umsd domain ls",
			Args: cli.Args(0, 0), RunE: s.Operate(s.listDomains),
		},
		&cobra.Command{
			Use:     "rm DOMAIN",
			Short:   "Stop taking mail for a further domain",
			Long:    "Stops taking mail for a further domain. Mail that came to it is kept.",
			Example: "  umsd domain rm example.net",
			Args:    cli.Args(1, 1), RunE: s.Operate(s.changeDomain(wire.RemoveDomain, "removed")),
		},
	)
}

func (s Commands) changeDomain(op wire.Op[keys.Domain, wire.Nothing], done string) func(context.Context, wire.Caller, []string) error {
	return func(ctx context.Context, agent wire.Caller, args []string) error {
		domain, err := keys.ParseDomain(args[0])
		if err != nil {
			return err
		}
		if _, err := op.Call(ctx, agent, domain); err != nil {
			return err
		}
		return cli.Print(s.Shell, domainResult{Domain: domain}, done+" "+string(domain))
	}
}

func (s Commands) listDomains(ctx context.Context, agent wire.Caller, _ []string) error {
	domains, err := wire.Domains.Call(ctx, agent, wire.Nothing{})
	if err != nil {
		return err
	}
	var results []domainResult
	for i, domain := range domains {
		results = append(results, domainResult{domain, i == 0})
	}
	return cli.Table(s.Shell, results, "DOMAIN KIND", func(d domainResult) []string {
		if d.Own {
			return []string{string(d.Domain), "own"}
		}
		return []string{string(d.Domain), "further"}
	})
}
