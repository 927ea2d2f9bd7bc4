package queue

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/steward"
)

// Trace returns `umsd trace`.
func (s Commands) Trace() *cobra.Command {
	return &cobra.Command{
		Use:   "trace ID",
		Short: "Say what has become of a message",
		Long: `Says what this server knows of a message: when it came and from whom, where it is kept, and for each
destination the tries, the last error, the next try and the receipt. The id, or its start, is the one
that "ums send", "ums outbox", "umsd queue", the log and the 250 reply of SMTP show.`,
		Example: "  umsd trace 3fq2k7wm4a",
		Args:    cli.Args(1, 1),
		RunE:    s.Operate(s.trace),
	}
}

func (s Commands) trace(ctx context.Context, agent wire.Caller, args []string) error {
	prefix, err := steward.TracePrefix(args[0])
	if err != nil {
		return cli.Usagef("%w", err)
	}
	trace, err := steward.Follow(ctx, agent, prefix)
	if err != nil {
		return err
	}
	var lines []string
	sections, remark := trace.Tell(time.Local)
	for _, facts := range sections {
		lines = append(lines, "")
		for _, fact := range facts {
			lines = append(lines, cli.Field(fact.Name, fact.Value))
		}
	}
	if remark != "" {
		lines = append(lines, "", remark)
	}
	return cli.Print(s.Shell, trace, lines[1:]...)
}
