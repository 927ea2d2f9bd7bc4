package aliases

import (
	"bufio"
	"context"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/keys"
	"example.org/ums/ua"
)

type errandResult struct {
	ID      string       `json:"id"`
	Alias   keys.Address `json:"alias"`
	From    keys.Address `json:"from"`
	Trust   ua.Trust     `json:"trust"`
	Subject string       `json:"subject"`
	Date    time.Time    `json:"date"`
}

func (c Commands) queue() *cobra.Command {
	return &cobra.Command{
		Use: "queue", Short: "List the messages that wait for you as a service", Example: "  ums alias queue", Args: cli.Args(0, 0),
		Long: `Lists the messages that wait for you to pass them on. Read one with "ums read", and turn it down,
without a word to its sender, with "ums rm".`,
		RunE: c.Synced(func(context.Context, []string) error {
			errands, err := c.Agent.Errands()
			if err != nil {
				return err
			}
			var results []errandResult
			for _, e := range errands {
				m, err := c.Agent.Message(e.Message)
				if err != nil {
					return err
				}
				results = append(results, errandResult{m.ID.String(), e.Alias, m.From, m.Trust, m.Subject, m.Date})
			}
			c.NoteIfNone(len(results), "Nothing waits for you.")
			return cli.Table(c.Shell, results, "ID DATE ALIAS FROM SUBJECT", func(e errandResult) []string {
				from := string(e.From)
				if e.Trust != ua.Verified {
					from += " (" + string(e.Trust) + ")"
				}
				return []string{e.ID[:10], cli.Time(e.Date), string(e.Alias), from, e.Subject}
			})
		}),
	}
}

func (c Commands) pass() *cobra.Command {
	var waiting client.Waiting
	var conversion ua.Conversion
	var convert bool
	var which string
	command := &cobra.Command{
		Use:   "pass ID",
		Short: "Pass a message on, as the service of an alias",
		Long: `Passes a message on to the rest of its alias's stack. It goes unchanged, with its author's signature,
and nothing is uploaded again. With --convert, a new message of yours goes in its place, which has
standard input as its text, and the original's subject, attachments and thread.`,
		Example: "  ums alias pass 3fq2\n  ums alias pass 3fq2 --convert < translated.txt",
		Args:    cli.Args(1, 1),
		RunE: c.Synced(func(ctx context.Context, args []string) error {
			if conversion.Subject != "" && (conversion.Raw || !convert) {
				return cli.Usagef("-s goes with --convert, and not with --raw")
			}
			ids, err := c.Find(ctx, args[0])
			if err != nil {
				return err
			}
			errand := ua.Errand{Message: ids[0]}
			if which != "" {
				if errand.Alias, err = c.Agent.AliasAddress(which); err != nil {
					return err
				}
			}
			var converted *ua.Conversion
			if convert || conversion.Raw {
				if conversion.Body, err = c.body(conversion.Raw); err != nil {
					return err
				}
				converted = &conversion
			}
			sent, err := c.Agent.Pass(ctx, errand, converted)
			if err := c.Conclude(ctx, waiting)(sent, err); err != nil {
				return err
			}
			return c.Share(ctx)
		}),
	}
	waiting.AddFlags(command)
	command.Flags().BoolVar(&convert, "convert", false, "send standard input in the place of its text")
	command.Flags().BoolVar(&conversion.Raw, "raw", false, "send standard input, a whole RFC 5322 message, in its place")
	command.Flags().StringVarP(&conversion.Subject, "subject", "s", "", "the `subject` of what is converted")
	command.Flags().StringVar(&which, "alias", "", "the `alias` to pass it on for, if it waits for several")
	return command
}

func (c Commands) body(raw bool) (body io.Reader, err error) {
	if body = c.Stdin(); !raw {
		body = cli.Text(body)
	}
	buffered := bufio.NewReader(body)
	if _, err = buffered.Peek(1); errors.Is(err, io.EOF) {
		err = errors.New("standard input is empty, so there is nothing to send in its place")
	}
	return buffered, err
}
