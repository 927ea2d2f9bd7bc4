// Package addresses has the commands for what takes mail and is no account: shared
// addresses, aliases, mailing lists and further domains.
package addresses

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/server"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// Commands has a method for each, which returns it.
type Commands struct{ *server.Server }

type addressResult struct {
	// Address is a name alone if it is at every domain.
	Address string   `json:"address"`
	To      []string `json:"to,omitempty"`
}

func showShared(shared wire.Shared) addressResult {
	result := addressResult{Address: shared.String()}
	for _, member := range shared.Members {
		result.To = append(result.To, string(member))
	}
	return result
}

// Address returns `umsd address`.
func (s Commands) Address() *cobra.Command {
	var to []string
	add := &cobra.Command{
		Use:   "add NAME[@DOMAIN] --to USERS",
		Short: "Make a shared address, or change who is behind it",
		Long: `Makes an address whose mail goes to each of some users, any of whom may send as it. A name alone is
at all of the server's domains; with a domain it is at that one, and comes first there. Adding an
address again replaces its users. Until you add postmaster, that is the oldest account that has joined.`,
		Example: "  umsd address add support --to alice,bob\n  umsd address add sales@example.net --to carol",
		Args:    cli.Args(1, 1),
		RunE: s.Operate(func(ctx context.Context, agent wire.Caller, args []string) error {
			return s.share(ctx, agent, args[0], to)
		}),
	}
	add.Flags().StringSliceVar(&to, "to", nil, "the `users` who get its mail, with commas between")
	return cli.Group("address", "Manage shared addresses", add,
		&cobra.Command{
			Use: "ls", Short: "List the shared addresses", Example: "  umsd address ls",
			Args: cli.Args(0, 0), RunE: s.Operate(s.listAddresses),
		},
		&cobra.Command{
			Use: "rm NAME[@DOMAIN]", Short: "Remove a shared address", Example: "  umsd address rm support",
			Args: cli.Args(1, 1), RunE: s.Operate(s.unshare),
		},
	)
}

func parseAlias(text string) (wire.Alias, error) {
	if !strings.Contains(text, "@") {
		name, err := keys.ParseName(text)
		return wire.Alias{Name: name}, err
	}
	address, err := keys.ParseAddress(text)
	return wire.Alias{Name: address.Name(), Domain: address.Domain()}, err
}

func (s Commands) share(ctx context.Context, agent wire.Caller, text string, to []string) (err error) {
	var shared wire.Shared
	if shared.Alias, err = parseAlias(text); err != nil {
		return err
	}
	for _, user := range to {
		if strings.TrimSpace(user) == "" {
			continue
		}
		name, err := s.UserName(user)
		if err != nil {
			return err
		}
		shared.Members = append(shared.Members, name)
	}
	if slices.Sort(shared.Members); len(shared.Members) == 0 {
		return cli.Usagef("say who gets its mail, as in --to alice,bob")
	}
	shared.Members = slices.Compact(shared.Members)
	if _, err := wire.Share.Call(ctx, agent, shared); err != nil {
		return err
	}
	result := showShared(shared)
	return cli.Print(s.Shell, result, result.Address+" goes to "+strings.Join(result.To, ", "))
}

func (s Commands) listAddresses(ctx context.Context, agent wire.Caller, _ []string) error {
	shares, err := server.Pages(ctx, agent, wire.Shares, func(shared wire.Shared) wire.Alias { return shared.Alias })
	if err != nil {
		return err
	}
	var results []addressResult
	for _, shared := range shares {
		results = append(results, showShared(shared))
	}
	s.NoteIfNone(len(results), "There are no shared addresses; `umsd address add` makes one.")
	return cli.Table(s.Shell, results, "ADDRESS TO", func(a addressResult) []string { return []string{a.Address, strings.Join(a.To, ", ")} })
}

func (s Commands) unshare(ctx context.Context, agent wire.Caller, args []string) error {
	alias, err := parseAlias(args[0])
	if err != nil {
		return err
	}
	if _, err := wire.Unshare.Call(ctx, agent, alias); err != nil {
		return err
	}
	return cli.Print(s.Shell, addressResult{Address: alias.String()}, "removed "+alias.String())
}
