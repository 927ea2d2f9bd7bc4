package asking

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/tism/filter"
	"example.org/ums/ua"
)

// offering is one kind of offer. The flag that has its name chooses it.
type offering struct {
	flag string
	run  func(context.Context) error
}

// Offer returns `ums offer`.
func (c Commands) Offer() *cobra.Command {
	command := &cobra.Command{
		Use:   "offer",
		Short: "Answer other people's queries",
		Long: `Answers the queries of ums ask from every organisation in your server's tree. Anyone there can have
all that you offer. They do not learn whose it is, nor you who asks.`,
		Example: `  ums offer --catalog books.csv
  ums offer --dir ~/Public
  ums offer --about 'topic in ("bees", "honey")'`,
		Args:        cli.Args(0, 0),
		Annotations: client.Lasts,
	}
	// Each adds its own flags.
	kinds := append([]offering{c.offerCatalog(command.Flags()), c.offerDir(command.Flags())}, c.personal(command)...)
	var flags []string
	for _, kind := range kinds {
		flags = append(flags, kind.flag)
	}
	command.MarkFlagsMutuallyExclusive(flags...)
	command.RunE = c.WithAgent(func(ctx context.Context, _ []string) error {
		for _, flag := range []string{"decimal", "dates", "text"} {
			if command.Flags().Changed(flag) && !command.Flags().Changed("catalog") {
				return cli.Usagef("--%s goes with --catalog", flag)
			}
		}
		for _, kind := range kinds {
			if command.Flags().Changed(kind.flag) {
				return kind.run(ctx)
			}
		}
		return cli.Usagef("say what to offer, with one of --%s", strings.Join(flags, ", --"))
	})
	return command
}

// serve offers the source that was read from path, until the command is stopped.
// What describes it, as in "12 records".
func (c Commands) serve(ctx context.Context, source ua.Source, path, what string) error {
	name, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	err = c.Agent.Offer(ctx, source, ua.OfferOptions{
		Name:  name,
		Ready: func() { c.Notef("ready: offering %s", what) },
		Asked: func(query filter.Filter, answers int) { c.Notef("asked %s: %s", query, cli.Count(answers, "answer")) },
	})
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}
