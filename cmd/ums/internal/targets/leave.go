package targets

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
)

type partingResult struct {
	Name string `json:"name"`
	// Kept counts the messages that had been moved to other folders.
	Kept int `json:"kept"`
}

func (c Commands) showParting(ctx context.Context, result partingResult, line string) error {
	if result.Kept > 0 {
		line += fmt.Sprintf(", except for %s that you had moved to other folders", cli.Count(result.Kept, "message"))
	}
	if err := c.Share(ctx); err != nil {
		return err
	}
	return cli.Print(c.Shell, result, c.onceSynced(line))
}

// Leave returns `ums leave`.
func (c Commands) Leave() *cobra.Command {
	return &cobra.Command{
		Use:   "leave NAME",
		Short: "Leave someone else's target",
		Long: `Leaves a target, on all of your devices. Its messages go from them, except for those that you have
moved to another folder, which become your own. Your posts stay for the other members. Accepting an
invite again brings you back, with all that the target still has.`,
		Example: "  ums leave ops",
		Args:    cli.Args(1, 1),
		RunE: c.Synced(func(ctx context.Context, args []string) error {
			kept, err := c.Agent.Leave(ctx, args[0])
			if err != nil {
				return err
			}
			return c.showParting(ctx, partingResult{args[0], kept}, "left "+args[0]+"; its messages are gone from your devices")
		}),
	}
}

// Destroy returns `ums destroy`.
func (c Commands) Destroy() *cobra.Command {
	return &cobra.Command{
		Use:   "destroy NAME",
		Short: "Delete one of your targets, and its messages, for everyone",
		Long: `Deletes one of your targets for good. Every server and every member's device drops its messages, and
its name is free again. You keep those that you have moved to another folder. It asks first, or
without a terminal needs --yes.`,
		Example: "  ums destroy launch --yes",
		Args:    cli.Args(1, 1),
		RunE: c.Synced(func(ctx context.Context, args []string) error {
			t, err := c.Agent.Target(ctx, args[0])
			if err == nil && t.Owner {
				err = c.Confirm(fmt.Sprintf("destroy %q and its %s, for everyone", t.Name, cli.Count(t.Messages, "message")))
			}
			if err != nil {
				return err
			}
			kept, err := c.Agent.DestroyTarget(ctx, args[0])
			if err != nil {
				return err
			}
			if err = c.showParting(ctx, partingResult{t.Name, kept}, "destroyed "+t.Name+" and its messages"); err == nil {
				c.awaitListing(ctx, t)
			}
			return err
		}),
	}
}
