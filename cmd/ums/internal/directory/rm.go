package directory

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ua"
)

type removalResult struct {
	Key     string `json:"key"`
	Removed int    `json:"removed"`
	// Released is set for an immutable value that is no longer renewed.
	Released bool `json:"released,omitempty"`
}

func (c Commands) rm() *cobra.Command {
	var options ua.RemoveOptions
	command := &cobra.Command{
		Use:   "rm KEY [VALUE]",
		Short: "Remove your values under a key",
		Long: `Removes the values that you have put under a key from any of your devices, or only those equal to
VALUE. With --secret it removes those that were put with that secret, by anyone. An immutable value
cannot be removed, but if your server keeps it for you, this lets it expire.`,
		Example: `  ums dir rm printer/2nd-floor
  ums dir rm rota/friday carol --secret "$TEAM_SECRET"`,
		Args: cli.Args(1, 2),
	}
	remove := c.WithAgent(func(ctx context.Context, args []string) error { return c.remove(ctx, args[0], options) })
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		var value string
		if len(args) == 2 {
			value = args[1]
		}
		if options.Secret, err = c.secret(command, value); err == nil && len(args) == 2 {
			options.Value, err = c.value(value)
		}
		if err != nil {
			return err
		}
		return remove(command, args)
	}
	command.Flags().String("secret", "", "remove what was put with this `secret`; - reads it")
	return command
}

func (c Commands) remove(ctx context.Context, key string, options ua.RemoveOptions) error {
	count, err := c.Agent.RemoveValues(ctx, key, options)
	if err != nil {
		return err
	}
	if count > 0 {
		return cli.Print(c.Shell, removalResult{Key: key, Removed: count}, fmt.Sprintf("removed %s under %s", cli.Count(count, "value"), key))
	}
	others, err := c.Agent.Values(ctx, key, ua.ValueQuery{})
	switch {
	case err != nil:
		return err
	case len(others) == 0:
		return fmt.Errorf("there is nothing under %s", key)
	case others[0].Form == ua.ImmutableValue:
		return c.release(ctx, show(others[0]))
	case options.Value != nil:
		return fmt.Errorf("no such value under %s was put with this secret; `ums dir get` shows what is there", key)
	case options.Secret != "":
		return fmt.Errorf("no value under %s was put with this secret", key)
	}
	return fmt.Errorf("no value under %s is yours; one that was put with --secret takes that secret to remove", key)
}

func (c Commands) release(ctx context.Context, value valueResult) error {
	released, err := c.Agent.ReleaseValue(ctx, value.Key)
	if err != nil {
		return err
	}
	if !released {
		return fmt.Errorf("an immutable value cannot be removed; this one expires in %s", value.left())
	}
	return cli.Print(c.Shell, removalResult{Key: value.Key, Released: true}, "your server no longer renews it, and it expires in "+value.left())
}
