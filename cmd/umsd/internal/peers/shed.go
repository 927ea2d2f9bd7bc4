package peers

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

type shedResult struct {
	Domain keys.Domain `json:"domain"`
	// Targets counts those that have yet to go.
	Targets int `json:"targets"`
}

func (s Commands) shedCommand() *cobra.Command {
	var discard bool
	command := &cobra.Command{
		Use:   "shed DOMAIN",
		Short: "Stop being a home for a peer's targets",
		Long: `Sets a peer's allowance to 0, and takes no more posts for the targets that this server keeps for it.
The running server deletes each once the target's other homes have signed for all of it. Run the
command again to see how many are left, or call it off with ` + "`umsd peer add --mirror SIZE`" + `.

A target stays while it has no other home, or this server has no way to those, or they are down.
With --discard it goes all the same, and posts that only this server has are lost.`,
		Example: "  umsd peer shed b.example\n  umsd peer shed spam.example --discard",
		Args:    cli.Args(1, 1),
		RunE: s.Operate(func(ctx context.Context, agent wire.Caller, args []string) error {
			domain, err := keys.ParseDomain(args[0])
			if err != nil {
				return err
			}
			left, err := wire.Shed.Call(ctx, agent, wire.ShedRequest{Domain: domain, Discard: discard})
			if err != nil {
				return err
			}
			return cli.Print(s.Shell, shedResult{domain, left}, fmt.Sprintf("shedding %s; targets left: %d", domain, left))
		}),
	}
	command.Flags().BoolVar(&discard, "discard", false, "delete the targets without waiting for another home to have them")
	return command
}
