package targets

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/ua"
)

type rotationResult struct {
	targetResult
	// Remaining has those who get the new keys, and Unreached those of them to
	// whom they are still to be sent.
	Remaining []keys.Address `json:"remaining"`
	Unreached []keys.Address `json:"unreached,omitempty"`
}

// Rotate returns `ums rotate`.
func (c Commands) Rotate() *cobra.Command {
	return &cobra.Command{
		Use:   "rotate NAME",
		Short: "Give one of your targets new keys",
		Long: `Gives one of your targets new keys, and sends them to its members, who see one conversation
throughout. Invites that have not been accepted stop working.

If too few of its homes answer, it exits 1 and the target stays frozen: posts wait. Each sync, on
any of your devices, then goes on from there. "ums set" takes out a home that is gone for good.`,
		Example: "  ums rotate plans",
		Args:    cli.Args(1, 1),
		RunE: c.WithAgent(func(ctx context.Context, args []string) error {
			done, err := c.Agent.Rotate(ctx, args[0])
			if err != nil {
				return err
			}
			return c.showRotation(done, "rotated "+done.Name)
		}),
	}
}

// Kick returns `ums kick`.
func (c Commands) Kick() *cobra.Command {
	return &cobra.Command{
		Use:   "kick NAME ADDRESS...",
		Short: "Remove members from one of your targets",
		Long: `Rotates one of your targets, and leaves members out. They keep what was posted until now, and can
neither read nor add anything after that. Anyone whom they have invited stays, unless you name
them too.

A kick cannot keep anyone out of a target that was opened with --org or --public: they can join
again like anyone else.`,
		Example: "  ums kick plans mallory@c.example",
		Args:    cli.Args(2, 1+ua.MaxRecipients),
		RunE: c.WithAgent(func(ctx context.Context, args []string) error {
			members, err := parseMembers(args[1:])
			if err != nil {
				return err
			}
			done, err := c.Agent.Kick(ctx, args[0], members...)
			if err != nil {
				return err
			}
			if audience := done.Terms.Audience; audience != target.Invitees {
				c.Warn(fmt.Errorf("%q was opened with --%s, so they can join it again, with the rights that it gives out", done.Name, audience))
			}
			return c.showRotation(done, fmt.Sprintf("removed %d from %s", len(members), done.Name))
		}),
	}
}

func parseMembers(texts []string) (all []keys.Address, _ error) {
	for _, text := range texts {
		address, err := keys.ParseAddress(text)
		if err != nil {
			return nil, cli.Usagef("%w", err)
		}
		all = append(all, address)
	}
	return all, nil
}

func (c Commands) showRotation(done ua.Rotation, what string) error {
	result, lines := rotationResult{targetResult: showTarget(done.Target), Unreached: done.Unreached}, []string{what + "; its members are now:"}
	for _, m := range done.Members {
		result.Remaining, lines = append(result.Remaining, m.Address), append(lines, "  "+string(m.Address))
	}
	for _, m := range done.Passed {
		c.Warn(fmt.Errorf("a key that joined as %s is left out, since it is not verified (%s); invite them again if it is theirs", m.Address, m.Trust))
	}
	for _, address := range done.Unreached {
		c.Warn(fmt.Errorf("the new keys have yet to leave for %s; later syncs try again", address))
	}
	return cli.Print(c.Shell, result, lines...)
}

type transferResult struct {
	Name string       `json:"name"`
	To   keys.Address `json:"to"`
	// Status is "offered" or "accepted".
	Status string `json:"status"`
}

// Transfer returns `ums transfer`.
func (c Commands) Transfer() *cobra.Command {
	var accept bool
	command := &cobra.Command{
		Use:   "transfer NAME {ADDRESS | --accept}",
		Short: "Give one of your targets to another member",
		Long: `Offers one of your targets to a member who reads it. They agree with --accept, and your next sync
completes the move: they own it, their server keeps it, and you are a member like any other. It
then has no mirrors, and is as open as it was; only a colleague can take one made with --org. What
was posted before stays at your server.`,
		Example: "  ums transfer plans bob@b.example\n  ums transfer plans --accept",
		Args:    cli.Args(1, 2),
		RunE: c.WithAgent(func(ctx context.Context, args []string) error {
			heirs, err := parseMembers(args[1:])
			switch {
			case err != nil:
				return err
			case accept == (len(heirs) == 1):
				return cli.Usagef("name the member who is to own it or, if that is you, give --accept")
			case accept:
				if err := c.Agent.TakeOver(ctx, args[0]); err != nil {
					return err
				}
				return cli.Print(c.Shell, transferResult{args[0], c.Agent.Address(), "accepted"}, "accepted "+args[0]+"; it is yours once its owner has synced")
			}
			if err := c.Agent.Transfer(ctx, args[0], heirs[0]); err != nil {
				return err
			}
			return cli.Print(c.Shell, transferResult{args[0], heirs[0], "offered"}, fmt.Sprintf("offered %s to %s; it moves at your first sync after they accept", args[0], heirs[0]))
		}),
	}
	command.Flags().BoolVar(&accept, "accept", false, "take over a target that has been offered to you")
	return command
}
