// Package aliases has the commands of ums for aliases, and for the services behind them.
package aliases

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/keys"
	"example.org/ums/ua"
)

// Commands has the one method that returns them all.
type Commands struct{ *client.Client }

// Alias returns `ums alias`.
func (c Commands) Alias() *cobra.Command {
	command := cli.Group("alias", "Keep one address while what is behind it changes", c.set(), c.ls(), c.show(), c.rm(), c.queue(), c.pass(), c.serve())
	command.Long = `An alias is an address of yours that leads to people, targets or other aliases. Senders look it up
and seal to those, so its mail stays sealed. NAME is a name at your domain, or a whole address.`
	return command
}

type aliasResult struct {
	Address keys.Address `json:"address"`
	To      []string     `json:"to,omitempty"`
	Any     bool         `json:"any,omitempty"`
	Via     []string     `json:"via,omitempty"`
	Changed time.Time    `json:"changed,omitzero"`
}

func showAlias(a ua.Alias) aliasResult { return aliasResult{a.Address, a.To, a.Any, a.Via, a.Changed} }

func (a aliasResult) course() string {
	text := strings.Join(a.To, ", ")
	if a.Any && len(a.To) > 1 {
		text = "one of " + text
	}
	if len(a.Via) > 0 {
		text += ", by way of " + strings.Join(a.Via, " and then ")
	}
	return text
}

func (c Commands) set() *cobra.Command {
	var plan ua.AliasPlan
	command := &cobra.Command{
		Use:   "set NAME TO...",
		Short: "Make an alias, or re-point it",
		Long: `Makes an alias, or replaces where it leads, from the next message on. Its mail goes to every TO or,
with --any, to one that can be reached, which then keeps the thread.

With --via it goes first to a service, such as a moderator or a converter, who passes it on with
"ums alias pass" or "ums alias serve". Only the service is told where to. Otherwise anyone can see
where an alias leads, and can post to a target that it leads to.`,
		Example: `  ums alias set oncall bob@b.example
  ums alias set team bob@b.example carol@c.example
  ums alias set help --any bob@b.example carol@c.example
  ums alias set announce news --via mod@a.example`,
		Args: cli.Args(2, -1),
		RunE: c.Synced(func(ctx context.Context, args []string) (err error) {
			plan.To = args[1:]
			if at := slices.Index(plan.To, "-"); at >= 0 {
				if plan.To[at], err = c.Link("-"); err != nil {
					return err
				}
			}
			a, err := c.Agent.SetAlias(ctx, args[0], plan)
			if err != nil {
				return err
			}
			result := showAlias(a)
			if err := cli.Print(c.Shell, result, string(a.Address)+" goes to "+result.course()); err != nil {
				return err
			}
			for _, name := range a.Opens {
				c.Notef("Anyone can now post to %q, until it is rotated with no alias leading there.", name)
			}
			if a.Refusal != nil {
				c.Notef("%v.", a.Refusal)
			}
			return c.Share(ctx)
		}),
	}
	command.Flags().BoolVar(&plan.Any, "any", false, "send each thread to one TO, and not to all")
	command.Flags().StringArrayVar(&plan.Via, "via", nil, "a `service` that gets each message first; repeat it for several, in order")
	return command
}

func (c Commands) ls() *cobra.Command {
	return &cobra.Command{
		Use: "ls", Short: "List your aliases", Example: "  ums alias ls", Args: cli.Args(0, 0),
		RunE: c.Synced(func(ctx context.Context, _ []string) error {
			all, err := c.Agent.Aliases(ctx)
			if err != nil {
				return err
			}
			var results []aliasResult
			for _, a := range all {
				results = append(results, showAlias(a))
			}
			c.NoteIfNone(len(results), "You have no aliases; `ums alias set` makes one.")
			if err := cli.Table(c.Shell, results, "ADDRESS CHANGED TO", func(a aliasResult) []string {
				return []string{string(a.Address), cli.Time(a.Changed), a.course()}
			}); err != nil {
				return err
			}
			return c.Share(ctx)
		}),
	}
}

func (c Commands) rm() *cobra.Command {
	return &cobra.Command{
		Use: "rm NAME", Short: "Remove an alias of yours, and free its name", Example: "  ums alias rm oncall", Args: cli.Args(1, 1),
		RunE: c.Synced(func(ctx context.Context, args []string) error {
			address, err := c.Agent.RemoveAlias(ctx, args[0])
			if err != nil {
				return err
			}
			if err := cli.Print(c.Shell, aliasResult{Address: address}, "removed "+string(address)); err != nil {
				return err
			}
			return c.Share(ctx)
		}),
	}
}

type hopResult struct {
	Name    string      `json:"name"`
	Kind    string      `json:"kind"`
	Service bool        `json:"service,omitempty"`
	Owner   string      `json:"owner,omitempty"`
	Error   string      `json:"error,omitempty"`
	To      []hopResult `json:"to,omitempty"`
}

func showHop(h ua.Hop) hopResult {
	result := hopResult{Name: h.Label, Kind: string(h.Kind), Service: h.Service}
	if h.Owner != (keys.Public{}) {
		result.Owner = h.Owner.Fingerprint()
	}
	if h.Err != nil {
		result.Error = h.Err.Error()
	}
	for _, next := range h.Next {
		result.To = append(result.To, showHop(next))
	}
	return result
}

func (h hopResult) lines(indent string) []string {
	line := indent + h.Name
	switch {
	case h.Error != "":
		line += " (" + h.Error + ")"
	case h.Service && len(h.To) == 0:
		line += ", a service, which alone is told the rest"
	case h.Service:
		line += ", a service, and then"
	case h.Kind == "any":
		line += " goes to one of"
	case len(h.To) > 0:
		line += " goes to"
	}
	lines := []string{line}
	for _, next := range h.To {
		lines = append(lines, next.lines(indent+"  ")...)
	}
	return lines
}

func (c Commands) show() *cobra.Command {
	return &cobra.Command{
		Use: "show ADDRESS", Short: "Show where anyone's alias leads", Example: "  ums alias show help@b.example", Args: cli.Args(1, 1),
		Long: "Shows all that an alias leads to, what is wrong with any leg, and the fingerprint of its owner.",
		RunE: c.Synced(func(ctx context.Context, args []string) error {
			address, err := c.Agent.AliasAddress(args[0])
			if err != nil {
				return err
			}
			hop, err := c.Agent.ResolveAlias(ctx, address)
			if err != nil {
				return err
			}
			result := showHop(hop)
			return cli.Print(c.Shell, result, append(result.lines(""), "", "Its owner's fingerprint is "+result.Owner)...)
		}),
	}
}
