package sending

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/ua"
)

// Send returns `ums send`.
func (c Commands) Send() *cobra.Command {
	var f composing
	var raw, lines bool
	command := &cobra.Command{
		Use:   "send TO...",
		Short: "Seal and send a message",
		Long: `Seals and sends a message. Its text is -m, or standard input, or what you write in $EDITOR.

It returns once the message is on disk, and says where: "queued" at your server, which delivers it
or tells you why not; "delivered" already; or "local", in this device's outbox, if your server or a
first-time recipient's is out of reach. Any later command that syncs sends that on. If a recipient
is known to be wrong, nothing is sent.`,
		Example: `  ums send bob@b.example -s Lunch -m "Noon?"
  ums send bob@b.example --cc carol@c.example -a minutes.pdf < note.txt
  ums send bob@b.example --raw --wait < message.eml
  tail -f alarms.log | ums send oncall@b.example -s Alarm --lines`,
		Args:        cli.Args(1, -1),
		Annotations: client.Edits,
		RunE: c.WithAgent(func(ctx context.Context, to []string) error {
			switch {
			case raw && (lines || f.hasText() || f.subject != "" || len(f.attached) > 0):
				return cli.Usagef("--raw sends standard input unchanged, so it cannot go with -m, -s, -a or --lines")
			case lines && (f.hasText() || len(f.attached) > 0):
				return cli.Usagef("--lines sends each line of standard input, so it cannot go with -m or -a")
			case slices.Contains(to, "-") && !f.hasText():
				return cli.Usagef("standard input cannot be both the invite and the text; give the text with -m")
			}
			c.Agent = c.Agent.WithStrategy(f.strategy)
			to, err := c.withLinks(to)
			if err != nil {
				return err
			}
			if everyone := slices.Concat(to, f.cc, f.bcc); raw {
				return c.sendRaw(ctx, everyone, f.waiting)
			} else if lines {
				return c.sendLines(ctx, everyone, f.subject, f.strategy, f.waiting)
			}
			draft, err := f.draft(to)
			if err != nil {
				return err
			}
			return c.withText(ctx, draft, func(io.Writer) error { return nil }, func(draft ua.Draft) error {
				return c.Conclude(ctx, f.waiting)(c.Agent.Send(ctx, draft))
			})
		}),
	}
	f.addFlags(command)
	command.Flags().Var(client.StrategyFlag(&f.strategy), "strategy", "the `name` of a strategy that makes more copies of this message than its target's")
	command.Flags().BoolVar(&raw, "raw", false, "standard input is a whole RFC 5322 message; seal it unchanged")
	command.Flags().BoolVar(&lines, "lines", false, "send each line of standard input that is not blank as a message")
	return command
}

// withLinks replaces a recipient "-" by the invite on standard input.
func (c Commands) withLinks(to []string) (_ []string, err error) {
	if at := slices.Index(to, "-"); at >= 0 {
		to[at], err = c.Link("-")
	}
	return to, err
}

func (c Commands) sendRaw(ctx context.Context, to []string, w client.Waiting) error {
	message, err := c.MessageInput()
	if err != nil {
		return err
	}
	buffered := bufio.NewReader(message)
	if _, err := buffered.Peek(1); errors.Is(err, io.EOF) {
		return errors.New("standard input is empty, so there is no message to send")
	}
	return c.Conclude(ctx, w)(c.Agent.SendRaw(ctx, to, buffered))
}
