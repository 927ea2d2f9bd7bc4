package sending

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

// Reply returns `ums reply`.
func (c Commands) Reply() *cobra.Command {
	var f composing
	var all bool
	var in string
	command := &cobra.Command{
		Use:   "reply ID",
		Short: "Answer a message",
		Long: `Answers whoever signed a message, or passed it on to you, and so accepts them. The answer to a post
in a room, group, blog or forum goes there if you may post, and otherwise to its author. The text is
taken as for send; in $EDITOR it starts as a quotation.`,
		Example:     "  ums reply 3fq2 -m \"Noon is fine.\"\n  ums reply 3fq2 --all",
		Args:        cli.Args(1, 1),
		Annotations: client.Edits,
		RunE: c.WithAgent(func(ctx context.Context, args []string) error {
			ids, err := c.Find(ctx, args[0])
			if err != nil {
				return err
			}
			draft, err := f.draft(nil)
			if err != nil {
				return err
			}
			reply := c.Agent.Reply
			if all {
				reply = c.Agent.ReplyAll
			} else if in != "" {
				reply = func(ctx context.Context, id tism.ID, draft ua.Draft) (ua.Outgoing, error) {
					return c.Agent.ReplyIn(ctx, id, in, draft)
				}
			}
			return c.withText(ctx, draft, func(w io.Writer) error { return c.quote(ctx, w, ids[0]) }, func(draft ua.Draft) error {
				return c.Conclude(ctx, f.waiting)(reply(ctx, ids[0], draft))
			})
		}),
	}
	f.addFlags(command)
	command.Flags().BoolVar(&all, "all", false, "also answer the others whom it was sent to")
	command.Flags().StringVar(&in, "in", "", "answer in the target with this `name`")
	command.MarkFlagsMutuallyExclusive("all", "in")
	return command
}

func (c Commands) quote(ctx context.Context, w io.Writer, id tism.ID) error {
	const quoted = 256 << 10
	m, err := c.Agent.Message(id)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "\n\nOn %s, %s wrote:\n", cli.Time(m.Date), m.From)
	return c.Agent.Read(ctx, id, letter.Visitor{Text: func(text io.Reader) error {
		return client.CopyLines(w, letter.Quote(cli.Page(io.LimitReader(text, quoted))))
	}})
}

// Forward returns `ums forward`.
func (c Commands) Forward() *cobra.Command {
	var f composing
	command := &cobra.Command{
		Use:   "forward ID TO...",
		Short: "Pass a message on",
		Long: `Passes a message on as it is: nothing is uploaded again, and the recipients see its author's
signature and that it came by way of you. With -m, -s or -a it sends a message of your own with
the original attached.`,
		Example: "  ums forward 3fq2 carol@c.example\n  ums forward 3fq2 carol@c.example -m \"See below.\"",
		Args:    cli.Args(2, -1),
		RunE: c.WithAgent(func(ctx context.Context, args []string) error {
			ids, err := c.Find(ctx, args[0])
			if err != nil {
				return err
			}
			to, err := c.withLinks(args[1:])
			if err != nil {
				return err
			}
			draft, err := f.draft(to)
			if err != nil {
				return err
			}
			return c.Conclude(ctx, f.waiting)(c.Agent.Forward(ctx, ids[0], draft))
		}),
	}
	f.addFlags(command)
	return command
}
