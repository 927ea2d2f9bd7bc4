package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ta/wire"
)

func (s *server) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Verify the store",
		Long: `Verifies the store's pages, every hash and signature, every list, every large body and the
accounts' use of their quotas. It exits 1 if it finds damage.`,
		Example: "  umsd check",
		Args:    cli.Args(0, 0),
		RunE: s.operate(func(ctx context.Context, agent wire.Caller, _ []string) error {
			f, err := wire.Check.Call(ctx, agent, wire.Nothing{})
			if err != nil {
				return err
			}
			counts := fmt.Sprintf("targets %d, entries %d, messages %d, large bodies %d", f.Targets, f.Entries, f.TISMs, f.Bodies)
			lines := f.Damage
			if f.Faults == 0 {
				lines = []string{"clean: " + counts}
			}
			err = cli.Print(s.Shell, struct {
				Clean    bool     `json:"clean"`
				Targets  int      `json:"targets"`
				Entries  int      `json:"entries"`
				Messages int      `json:"messages"`
				Bodies   int      `json:"bodies"`
				Faults   int      `json:"faults"`
				Damage   []string `json:"damage,omitempty"`
			}{f.Faults == 0, f.Targets, f.Entries, f.TISMs, f.Bodies, f.Faults, f.Damage}, lines...)
			if err == nil && f.Faults > 0 {
				err = fmt.Errorf("the store has %s; stop the server, keep this directory, and put back a copy from before the damage", cli.Count(f.Faults, "fault"))
			}
			return err
		}),
	}
}
