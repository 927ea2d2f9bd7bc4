package targets

import (
	"context"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
)

// Retract returns `ums retract`.
func (c Commands) Retract() *cobra.Command {
	var w client.Waiting
	var from string
	command := &cobra.Command{
		Use:   "retract ID",
		Short: "Take a post back, for everyone",
		Long: `Takes a post out of its target, and so from every server and, as they sync, every member's devices.
You can retract any post in a target that you own, and your own in one that is retractable. It
cannot reach what someone has saved, exported or forwarded. The result is shown as for send.`,
		Example: "  ums retract 3fq2 --wait\n  ums retract 3fq2 --from best",
		Args:    cli.Args(1, 1),
		RunE: c.Synced(func(ctx context.Context, args []string) error {
			ids, err := c.Find(ctx, args[0])
			if err != nil {
				return err
			}
			return c.Conclude(ctx, w)(c.Agent.RetractFrom(ctx, ids[0], from))
		}),
	}
	command.Flags().StringVar(&from, "from", "", "take it out of the target with this `name` alone")
	w.AddFlags(command)
	return command
}
