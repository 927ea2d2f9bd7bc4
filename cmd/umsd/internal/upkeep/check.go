package upkeep

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ta/wire"
)

type checkResult struct {
	Clean    bool     `json:"clean"`
	Targets  int      `json:"targets"`
	Entries  int      `json:"entries"`
	Messages int      `json:"messages"`
	Bodies   int      `json:"bodies"`
	Faults   int      `json:"faults"`
	Damage   []string `json:"damage,omitempty"`
	Mends    int      `json:"mends"`
	Mended   []string `json:"mended,omitempty"`
}

// Check returns `umsd check`.
func (s Commands) Check() *cobra.Command {
	var mend bool
	command := &cobra.Command{
		Use:   "check",
		Short: "Verify the store, or mend it",
		Long: `Verifies the store's pages, every checksum, hash and signature, every list, every large body and
the accounts' use of their quotas. Mail goes on meanwhile. It exits 1 while there is damage.

With --mend it corrects wrong bytes, rebuilds lists and counts, and replaces damaged messages from
other servers. For those that no server has, users' devices are asked when they next sync.`,
		Example: "  umsd check\n  umsd check --mend",
		Args:    cli.Args(0, 0),
		RunE: s.Operate(func(ctx context.Context, agent wire.Caller, _ []string) error {
			op := wire.Check
			if mend {
				op = wire.Mend
			}
			f, err := op.Call(ctx, agent, wire.Nothing{})
			if err != nil {
				return err
			}
			lines := listed("", f.Damage, f.Faults)
			if f.Faults == 0 {
				lines = []string{fmt.Sprintf("clean: targets %d, entries %d, messages %d, large bodies %d", f.Targets, f.Entries, f.TISMs, f.Bodies)}
			}
			result := checkResult{f.Faults == 0, f.Targets, f.Entries, f.TISMs, f.Bodies, f.Faults, f.Damage, f.Mends, f.Mended}
			if err := cli.Print(s.Shell, result, append(lines, listed("mended: ", f.Mended, f.Mends)...)...); err != nil || f.Faults == 0 {
				return err
			}
			return fmt.Errorf("the store has %s; %s", cli.Count(f.Faults, "fault"), remedy(f, mend))
		}),
	}
	command.Flags().BoolVar(&mend, "mend", false, "mend what can be mended")
	return command
}

// listed returns a line for each of the first of so many things, and one for the rest.
func listed(prefix string, first []string, all int) (lines []string) {
	for _, one := range first {
		lines = append(lines, prefix+one)
	}
	if all > len(first) {
		lines = append(lines, fmt.Sprintf("%sand %d more", prefix, all-len(first)))
	}
	return lines
}

func remedy(f wire.Findings, tried bool) string {
	const restore = "stop the server, keep this directory, and use `umsd restore` in a new one"
	switch {
	case !tried && f.Mendable+f.Replaceable > 0:
		return "run `umsd check --mend`"
	case f.Replaceable == f.Faults:
		return "no server that answers has a copy, so users' devices are asked when they next sync; if none has one, " + restore
	}
	return restore
}
