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
	// Released counts those that could not be removed, and are no longer renewed.
	Released int `json:"released,omitempty"`
}

func (c Commands) rm() *cobra.Command {
	var options ua.RemoveOptions
	command := &cobra.Command{
		Use:   "rm KEY [VALUE]",
		Short: "Remove your values under a key",
		Long: `Removes the values that you have put under a key from any of your devices, or only those equal to
VALUE. With --secret it removes those that were put with that secret, by anyone. If there is none
to remove, but your server keeps one for you that is immutable or has a secret, it lets that expire.`,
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
	if options.Value == nil && options.Secret == "" {
		if count, err = c.Agent.ReleaseValues(ctx, key); err != nil {
			return err
		} else if count > 0 {
			return cli.Print(c.Shell, removalResult{Key: key, Released: count},
				fmt.Sprintf("removed nothing, but your server no longer renews %s under %s, which will expire", cli.Count(count, "value"), key))
		}
	}
	others, err := c.Agent.Values(ctx, key, ua.ValueQuery{})
	switch {
	case err != nil:
		return err
	case len(others) == 0:
		return fmt.Errorf("there is nothing under %s", key)
	case others[0].Form == ua.ImmutableValue:
		return fmt.Errorf("an immutable value cannot be removed; this one expires in %s", show(others[0]).left())
	case options.Value != nil:
		return fmt.Errorf("no such value under %s is yours to remove; `ums dir get` shows what is there", key)
	case options.Secret != "":
		return fmt.Errorf("no value under %s was put with this secret", key)
	}
	return fmt.Errorf("no value under %s is yours; one that was put with --secret takes that secret to remove", key)
}
