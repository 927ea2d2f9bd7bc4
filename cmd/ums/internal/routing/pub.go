package routing

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/tism/filter"
)

// eventResult is the JSON of an event.
type eventResult struct {
	Attrs filter.Attrs `json:"attrs"`
}

func (c Commands) printEvent(attrs filter.Attrs) error {
	return cli.Print(c.Shell, eventResult{attrs}, attrs.String())
}

// Pub returns `ums pub`.
func (c Commands) Pub() *cobra.Command {
	var attrs filter.Attrs
	return &cobra.Command{
		Use:   "pub NAME=VALUE...",
		Short: "Publish an event to its subscribers",
		Long: `Sends an event to everyone whose ums sub matches it now, on any server of the tree, and prints it
as it was sent. An event is public, names no author, and is not kept for later.

A VALUE is true or false, an integer, a float, an ISO 8601 date or time, or else text. In double
quotes, which the shell must pass on, it is always text.`,
		Example: `  ums pub kind=build project=ums passed=true seconds=41.5
  ums pub "title=The Grapes of Wrath" year=1939 'isbn="9780143039433"'`,
		Args: cli.Args(1, -1),
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			attrs, err = parseAttrs(args)
			return err
		},
		RunE: c.WithAgent(func(ctx context.Context, _ []string) error {
			if err := c.Agent.Publish(ctx, attrs); err != nil {
				return err
			}
			return c.printEvent(attrs)
		}),
	}
}

func parseAttrs(args []string) (filter.Attrs, error) {
	attrs := filter.Attrs{}
	for _, arg := range args {
		given, value, paired := strings.Cut(arg, "=")
		name := filter.FoldName(given)
		_, repeated := attrs[name]
		switch {
		case !paired || name == "" || strings.ContainsAny(given, "<>!"):
			return nil, cli.Usagef(`%.40q is not NAME=VALUE; put no spaces around the =, and quote a value that has some, as in "title=East of Eden"`, arg)
		case !utf8.ValidString(arg):
			return nil, cli.Usagef("%.40q is not UTF-8; convert it first, as with iconv", arg)
		case repeated:
			return nil, cli.Usagef("%.40q is given twice; an attribute has one value", name)
		}
		attrs[name] = parseValue(value)
	}
	if err := attrs.Check(); err != nil {
		return nil, cli.Usagef("%w", err)
	}
	return attrs, nil
}

func parseValue(text string) filter.Value {
	if len(text) >= 2 && text[0] == '"' && strings.IndexByte(text[1:], '"') == len(text)-2 {
		return filter.String(text[1 : len(text)-1])
	}
	return filter.ParseValue(text)
}
