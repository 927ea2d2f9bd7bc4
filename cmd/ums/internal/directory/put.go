package directory

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ua"
)

func (c Commands) put() *cobra.Command {
	var options ua.PutOptions
	var signed, immutable bool
	var key string
	var data []byte
	command := &cobra.Command{
		Use:   "put KEY VALUE",
		Short: "Add a value to those under a key",
		Long: `Adds a value of up to 16 KiB to those under a key, and returns once enough servers have it on disk.
Everyone in your server's tree can read it. A "-" in place of the value reads its exact bytes from
standard input. A plain value does not say who put it; a signed one is provably yours. An immutable
one takes no KEY: its key is its hash, which is printed, and it cannot be removed.`,
		Example: `  ums dir put printer/2nd-floor ipp://10.0.2.7 --ttl 12h
  ums dir put release/latest v1.4.2 --signed --keep
  ums dir put rota/friday carol --secret "$TEAM_SECRET"
  ums dir put --immutable - < logo.png`,
		Args: cli.Args(1, 2),
	}
	put := c.WithAgent(func(ctx context.Context, _ []string) error {
		value, err := c.Agent.PutValue(ctx, key, data, options)
		if err != nil {
			return err
		}
		result := show(value)
		lasts := "for " + result.left()
		if value.Kept {
			lasts = "until you remove it"
		}
		if immutable {
			return cli.Print(c.Shell, result, value.Key)
		}
		return cli.Print(c.Shell, result, fmt.Sprintf("put a %s value under %s, %s", value.Form, key, lasts))
	})
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		switch {
		case signed && immutable || command.Flag("secret").Changed && (signed || immutable):
			return cli.Usagef("give only one of --secret, --signed and --immutable")
		case immutable && len(args) == 2:
			return cli.Usagef("an immutable value takes its hash as its key; the form is `ums dir put --immutable VALUE`")
		case immutable:
			options.Form = ua.ImmutableValue
		case len(args) == 1:
			return cli.Usagef("the value is missing; the form is `ums dir put KEY VALUE`")
		case signed:
			options.Form, key = ua.SignedValue, args[0]
		default:
			key = args[0]
		}
		if options.Secret, err = c.secret(command, args[len(args)-1]); err != nil {
			return err
		}
		if data, err = c.value(args[len(args)-1]); err != nil {
			return err
		}
		if options.Keep && options.TTL == 0 {
			options.TTL = 24 * time.Hour
		}
		return put(command, args)
	}
	flags := command.Flags()
	flags.Var((*cli.Duration)(&options.TTL), "ttl", "how long it lives, up to 7d (default 1h; with --keep, 1d from each renewal)")
	flags.BoolVar(&options.Keep, "keep", false, "have your server renew it until it is removed")
	flags.String("secret", "", "let whoever knows this `secret` remove it, in place of your devices; - reads it")
	flags.BoolVar(&signed, "signed", false, "sign it with your key")
	flags.BoolVar(&immutable, "immutable", false, "put it under its own hash")
	return command
}
