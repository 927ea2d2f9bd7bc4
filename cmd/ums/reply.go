package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

func (c *client) replyCommand() *cobra.Command {
	var f composing
	var all bool
	command := &cobra.Command{
		Use:   "reply ID",
		Short: "Answer a message",
		Long: `Answers whoever signed a message, or passed it on to you, and so accepts them. The answer to a post
in a room, group, blog or forum goes there if you may post, and otherwise to its author. The text is
taken as for send; in $EDITOR it starts as a quotation.`,
		Example: "  ums reply 3fq2 -m \"Noon is fine.\"\n  ums reply 3fq2 --all",
		Args:    cli.Args(1, 1),
		RunE: c.withAgent(func(ctx context.Context, args []string) error {
			ids, err := c.find(ctx, args[0])
			if err != nil {
				return err
			}
			draft, err := f.draft(nil)
			if err != nil {
				return err
			}
			reply := c.agent.Reply
			if all {
				reply = c.agent.ReplyAll
			}
			return c.withText(ctx, draft, func(w io.Writer) error { return c.quote(ctx, w, ids[0]) }, func(draft ua.Draft) error {
				return c.conclude(ctx, f.waiting)(reply(ctx, ids[0], draft))
			})
		}),
	}
	f.addFlags(command)
	command.Flags().BoolVar(&all, "all", false, "also answer the others whom it was sent to")
	return command
}

func (c *client) quote(ctx context.Context, w io.Writer, id tism.ID) error {
	const quoted = 256 << 10
	m, err := c.agent.Message(id)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "\n\nOn %s, %s wrote:\n", cli.Time(m.Date), m.From)
	return c.agent.Read(ctx, id, letter.Visitor{Text: func(text io.Reader) error {
		return copyLines(w, letter.Quote(cli.Page(io.LimitReader(text, quoted))))
	}})
}

func (c *client) forwardCommand() *cobra.Command {
	var f composing
	command := &cobra.Command{
		Use:   "forward ID TO...",
		Short: "Pass a message on",
		Long: `Passes a message on as it is: nothing is uploaded again, and the recipients see its author's
signature and that it came by way of you. With -m, -s or -a it sends a message of your own with
the original attached.`,
		Example: "  ums forward 3fq2 carol@c.example\n  ums forward 3fq2 carol@c.example -m \"See below.\"",
		Args:    cli.Args(2, -1),
		RunE: c.withAgent(func(ctx context.Context, args []string) error {
			ids, err := c.find(ctx, args[0])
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
			return c.conclude(ctx, f.waiting)(c.agent.Forward(ctx, ids[0], draft))
		}),
	}
	f.addFlags(command)
	return command
}
