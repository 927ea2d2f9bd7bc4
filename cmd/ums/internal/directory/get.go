package directory

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ua"
)

func (c Commands) get() *cobra.Command {
	var options ua.ValueQuery
	var signedBy string
	var signed, immutable, raw bool
	command := &cobra.Command{
		Use:   "get KEY",
		Short: "Show the values under a key",
		Long: `Shows the values under a key, the signed ones first, with the time that each has left to live.
Anyone can put a value under any key. With --signed-by you get only one person's, however many
others there are. In JSON, ttl is in seconds, and a value that is not UTF-8 also comes as base64.`,
		Example: `  ums dir get printer/2nd-floor
  ums dir get release/latest --signed-by alice@a.example --raw
  ums dir get --immutable "$HASH" --raw > logo.png`,
		Args: cli.Args(1, 1),
	}
	get := c.WithAgent(func(ctx context.Context, args []string) error {
		values, err := c.Agent.Values(ctx, args[0], options)
		switch {
		case err != nil:
			return err
		case raw:
			return c.writeRaw(args[0], values)
		case len(values) == 0 && !c.JSON:
			c.Notef("Nothing found under %s.", args[0])
		}
		return cli.Table(c.Shell, showAll(values), "TTL FORM VALUE", func(r valueResult) []string { return []string{r.left(), r.form(), r.text()} })
	})
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		switch byOne := command.Flag("signed-by").Changed; {
		case immutable && (signed || byOne):
			return cli.Usagef("an immutable value is not signed; give only one of those flags")
		case raw && c.JSON:
			return cli.Usagef("give --raw or --json, not both")
		case byOne:
			if options.SignedBy, err = keys.ParseAddress(signedBy); err != nil {
				return cli.Usagef("--signed-by: %w", err)
			}
		case signed:
			options.Form = ua.SignedValue
		case immutable:
			options.Form = ua.ImmutableValue
		}
		return get(command, args)
	}
	flags := command.Flags()
	flags.StringVar(&signedBy, "signed-by", "", "show only what the person with this `address` has signed")
	flags.BoolVar(&signed, "signed", false, "show only signed values")
	flags.BoolVar(&immutable, "immutable", false, "show only the value whose hash is KEY")
	flags.BoolVar(&raw, "raw", false, "write the exact bytes of the value, and fail unless there is just one")
	return command
}

func (c Commands) writeRaw(key string, values []ua.Value) error {
	switch {
	case len(values) == 0:
		return fmt.Errorf("nothing found under %s", key)
	case len(values) > 1:
		return fmt.Errorf("there are %d values under %s; narrow them with --signed-by, or get them all with --json", len(values), key)
	}
	var data io.Reader = bytes.NewReader(values[0].Data)
	if cli.IsTerminal(c.Out) {
		data = cli.Page(data)
	}
	_, err := io.Copy(c.Out, data)
	return err
}
