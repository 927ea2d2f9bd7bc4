package routing

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/tism/filter"
)

// Sub returns `ums sub`.
func (c Commands) Sub() *cobra.Command {
	var (
		wanted  filter.Filter
		count   uint
		timeout cli.Duration
	)
	var came uint // It goes on counting after a move.
	command := &cobra.Command{
		Use:   "sub FILTER",
		Short: "Print events as they are published",
		Long: `Prints each event that FILTER matches, from any server of the tree, until stopped. It prints a line
that starts with "ready" once all of them route to it, and reconnects by itself. What is published
while it is not running is missed. Servers can read the filter; only yours knows whose it is.`,
		Example: `  ums sub 'kind = "build" and passed = false'
  ums sub 'project = "ums"' --count 1 --timeout 10m --json`,
		Args: cli.Args(1, 1),
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			if wanted, err = ParseFilter(args[0]); err == nil && !wanted.Overlaps(wanted) {
				return cli.Usagef("no event can match this filter, since its tests rule each other out; did you mean `or` in place of `and`?")
			}
			return err
		},
		Annotations: client.Lasts,
		RunE: c.WithAgent(func(ctx context.Context, _ []string) error {
			return c.subscribe(ctx, wanted, &came, count, timeout)
		}),
	}
	command.Flags().UintVar(&count, "count", 0, "stop after `N` events")
	command.Flags().Var(&timeout, "timeout", "stop this long after it is ready, and fail if --count was not reached")
	return command
}

// The ends of a subscription that are not failures in themselves.
var (
	errEnough = errors.New("enough have come")
	errTimeUp = errors.New("the time is up")
)

func (c Commands) subscribe(ctx context.Context, f filter.Filter, came *uint, count uint, timeout cli.Duration) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ready := func() error {
		c.Notef("ready: waiting for events that match %s", f)
		if timeout > 0 {
			time.AfterFunc(time.Duration(timeout), func() { stop(errTimeUp) })
		}
		return nil
	}
	err := c.Agent.Events(ctx, f, ready, func(attrs filter.Attrs) error {
		err := c.printEvent(attrs)
		if *came++; err == nil && *came == count {
			return errEnough
		}
		return err
	})
	switch {
	case errors.Is(err, errEnough):
		return nil
	case !errors.Is(err, context.Canceled):
		return err
	case count > 0 && errors.Is(context.Cause(ctx), errTimeUp):
		return fmt.Errorf("%d of %s came within %s; give a longer --timeout, or none", *came, cli.Count(int(count), "event"), &timeout)
	}
	return nil
}
