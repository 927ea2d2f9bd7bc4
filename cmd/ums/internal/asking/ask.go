package asking

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/cmd/ums/internal/routing"
	"example.org/ums/tism/filter"
	"example.org/ums/ua"
)

// Ask returns `ums ask`.
func (c Commands) Ask() *cobra.Command {
	var (
		options           ua.AskOptions
		hurry, wait, late bool
	)
	command := &cobra.Command{
		Use:   "ask FILTER",
		Short: "Ask who has or knows something, without saying who asks",
		Long: `Sends a query to the offers that could answer it, at every organisation in your server's tree, and
prints each answer as it comes. Servers on the way see the filter. Only yours knows who asks, and
none can read the answers. Nobody vouches for an answer. Getting none is not a failure.

Answers are collected for five seconds, or --timeout, or until there are --count of them. A slow source
promises to answer. At the timeout, --hurry has it send what it has, and --wait waits for it to
finish. --late has no timeout. --follow has none unless one is given, and also gets what is
offered later.

People who take such questions get the filter and -m in their inbox. Their answers come to your inbox,
and while this runs they show here too, as the attribute text. With -m it is a failure if nobody gets
the question and nothing answers.`,
		Example: `  ums ask 'author = "John Steinbeck" and price < 400'
  ums ask 'title contains "wrath"' --count 1 --timeout 30s --json
  ums ask 'ext = "pdf" and name contains "minutes"' --follow
  ums ask 'topic = "bees"' -m "When do I split a hive?"`,
		Args: cli.Args(1, 1),
		RunE: c.WithAgent(func(ctx context.Context, args []string) error {
			query, err := routing.ParseFilter(args[0])
			switch {
			case err != nil:
				return err
			case options.Follow && options.Timeout == 0 && (hurry || wait):
				return cli.Usagef("--hurry and --wait begin at the timeout, and --follow has none; add --timeout")
			case !utf8.ValidString(options.Text):
				return cli.Usagef("the question is not text in UTF-8")
			case hurry:
				options.Ending = ua.Hurry
			case wait:
				options.Ending = ua.AwaitPromises
			case late:
				options.Ending = ua.AwaitLate
			}
			return c.ask(ctx, query, options)
		}),
	}
	flags := command.Flags()
	flags.Var((*cli.Duration)(&options.Timeout), "timeout", "collect answers for this long (default 5s)")
	flags.Var(client.Parsed(&options.Count, parseCount), "count", "stop at this `number` of answers")
	flags.StringVarP(&options.Text, "message", "m", "", "the `text` of your question, for the people who take such questions")
	flags.BoolVar(&hurry, "hurry", false, "at the timeout, have slow sources answer with what they have")
	flags.BoolVar(&wait, "wait", false, "after the timeout, wait for the sources that have promised to answer")
	flags.BoolVar(&late, "late", false, "take answers however late they come, until stopped")
	flags.BoolVar(&options.Follow, "follow", false, "keep asking, also of what is offered later, until stopped")
	command.MarkFlagsMutuallyExclusive("hurry", "wait", "late")
	command.MarkFlagsMutuallyExclusive("timeout", "late")
	return command
}

func parseCount(text string) (int, error) {
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 {
		return 0, fmt.Errorf("%.40q is not a count; write a whole number from 1 up", text)
	}
	return count, nil
}

func (c Commands) ask(ctx context.Context, query filter.Filter, options ua.AskOptions) error {
	lasting := options.Follow || options.Ending == ua.AwaitLate
	if lasting {
		options.Ready = func() { c.Notef("ready: waiting for answers") }
	}
	count, people := 0, 0
	options.Asked = func() {
		if people++; people == 1 {
			c.Notef("asked a person; their answer will come to your inbox")
		}
	}
	for answer, err := range c.Agent.Ask(ctx, query, options) {
		if err == nil {
			err = c.printAnswer(answer)
		}
		if lasting && ctx.Err() != nil && errors.Is(err, context.Canceled) {
			continue // It is the last.
		}
		if err != nil {
			return err
		}
		count++
	}
	switch names := strings.Join(query.Names(), ", "); {
	case people > 1:
		c.Notef("asked %d people in all", people)
	case people == 1:
	case options.Text != "" && (count > 0 || lasting && ctx.Err() != nil):
		c.Notef("Nobody got your question.")
	case options.Text != "":
		return fmt.Errorf("nobody got your question: no one who takes questions with all of its attributes (%s) was within reach; "+
			"it is not kept, so ask again later, or with --follow", names)
	case count == 0 && !c.JSON:
		c.Notef("No answers. A query reaches only offers that have all of its attributes: %s.", names)
	}
	return nil
}
