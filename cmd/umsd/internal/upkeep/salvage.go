package upkeep

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/owner"
	"example.org/ums/ta"
	"example.org/ums/ta/cluster/member"
	"example.org/ums/ta/cluster/salvage"
	"example.org/ums/ta/wire"
)

// Salvage returns `umsd cluster salvage`.
func (s Commands) Salvage() *cobra.Command {
	return &cobra.Command{
		Use:   "salvage FILE",
		Short: "Write a backup from this stopped node alone",
		Long: `For a cluster that will not serve again: writes all that this node has to a backup, which
"umsd restore" makes into a server on one machine. The node must be stopped, and no other need
run. In a cluster of three it has everything but the last moment's mail. In a larger one it lacks
some large bodies, which is reported. While the cluster serves, use "umsd backup".`,
		Example: "  umsd cluster salvage /mnt/backups/ums-salvaged",
		Args:    cli.Args(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			return s.backUp(command.Context(), args[0], s.withSalvage)
		},
	}
}

// withSalvage is [server.Server.WithConsole] for a stopped node, of which only a backup can be made.
func (s Commands) withSalvage(ctx context.Context, run func(context.Context, ta.Console) error) error {
	return owner.Unprivileged(func() error {
		config := salvage.Config{Dir: s.Dir(), Warn: s.Warn}
		settings, err := s.Settings()
		if err == nil {
			config.Member, err = member.Read(s.Dir())
		}
		if err == nil {
			config.Mesh, err = settings.Mesh(s.Dir(), config.Member)
		}
		if err == nil {
			err = salvage.Run(ctx, config, func(agent wire.Caller) error { return run(ctx, ta.Console{Caller: agent}) })
		}
		if errors.Is(err, member.ErrInUse) {
			return fmt.Errorf("%w; stop this node first or, while the cluster serves, use `umsd backup`", err)
		}
		return err
	})
}
