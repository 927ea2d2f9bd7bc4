package addresses

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/server"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

type aliasResult struct {
	Address keys.Address `json:"address"`
	Owner   keys.Name    `json:"owner,omitempty"`
	// Form is all, any or via. The operator sees no more of a stack than its first service.
	Form string   `json:"form,omitempty"`
	To   []string `json:"to,omitempty"`
}

func showAlias(held wire.HeldAlias) aliasResult {
	course := held.Alias.Course
	result := aliasResult{Address: held.Alias.Address, Owner: held.Account, Form: "all"}
	if course.Any {
		result.Form = "any"
	} else if course.Stage != 0 {
		result.Form = "via"
	}
	for _, leg := range course.Legs {
		if leg.Address != "" {
			result.To = append(result.To, string(leg.Address))
		} else {
			result.To = append(result.To, fmt.Sprintf("target %.10s at %s", leg.Invite.Target, leg.Invite.Home))
		}
	}
	return result
}

// Alias returns `umsd alias`.
func (s Commands) Alias() *cobra.Command {
	return cli.Group("alias", "See and remove the aliases that users have made",
		&cobra.Command{
			Use: "ls", Short: "List the aliases, with their owners", Example: "  umsd alias ls",
			Args: cli.Args(0, 0), RunE: s.Operate(s.listAliases),
		},
		&cobra.Command{
			Use: "rm NAME[@DOMAIN]", Short: "Take an alias from its owner, and free its name", Example: "  umsd alias rm dana",
			Long: `Takes an alias from its owner, and frees its name. Give that to a user or a shared address next, or
anyone here can claim it again. Those who have written to the alias are warned of the change.`,
			Args: cli.Args(1, 1), RunE: s.Operate(s.dropAlias),
		},
	)
}

func (s Commands) listAliases(ctx context.Context, agent wire.Caller, _ []string) error {
	all, err := server.Pages(ctx, agent, wire.Aliases, func(held wire.HeldAlias) keys.Address { return held.Alias.Address })
	if err != nil {
		return err
	}
	var results []aliasResult
	for _, held := range all {
		if !held.Alias.Removed() {
			results = append(results, showAlias(held))
		}
	}
	s.NoteIfNone(len(results), "There are no aliases; users make them with `ums alias set`.")
	return cli.Table(s.Shell, results, "ADDRESS OWNER FORM TO", func(a aliasResult) []string {
		return []string{string(a.Address), string(a.Owner), a.Form, strings.Join(a.To, ", ")}
	})
}

func (s Commands) dropAlias(ctx context.Context, agent wire.Caller, args []string) error {
	name, err := parseAlias(args[0])
	if err != nil {
		return err
	}
	if name.Domain == "" {
		domains, err := wire.Domains.Call(ctx, agent, wire.Nothing{})
		if err != nil {
			return err
		}
		name.Domain = domains[0]
	}
	address := name.Name.At(name.Domain)
	if _, err := wire.DropAlias.Call(ctx, agent, address); err != nil {
		return err
	}
	return cli.Print(s.Shell, aliasResult{Address: address}, "removed "+string(address))
}
