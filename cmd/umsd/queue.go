package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/hosted"
	"example.org/ums/ua/steward"
)

type queueResult struct {
	ID       string      `json:"id"`
	Entry    string      `json:"entry"`
	From     keys.Name   `json:"from"`
	To       keys.Domain `json:"to"`
	Internet bool        `json:"internet"`
	Size     int64       `json:"size"`
	Since    time.Time   `json:"since"`
	Next     time.Time   `json:"next"`
	Reason   string      `json:"reason,omitempty"`
}

func (s *server) queueCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "queue",
		Short: "List the posts that wait for delivery",
		Long: `Lists the posts that wait for delivery, and why. Each is tried again after a quarter of its age,
between a second and 15 minutes, and at once when its server is heard from; internet mail, between
a minute and an hour. After five days it fails, and its sender is told.`,
		Example: "  umsd queue",
		Args:    cli.Args(0, 0),
		RunE:    s.operate(s.listQueue),
	}
	command.AddCommand(&cobra.Command{
		Use: "retry [DOMAIN]", Short: "Try the queue for a domain, or all of it, now", Example: "  umsd queue retry b.example",
		Args: cli.Args(0, 1), RunE: s.operate(s.retryQueue),
	})
	return command
}

func (s *server) traceCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "trace ID",
		Short: "Say what has become of a message",
		Long: `Says what this server knows of a message: when it came and from whom, where it is kept, and for each
destination the tries, the last error, the next try and the receipt. The id, or its start, is the one
that "ums send", "ums outbox", "umsd queue", the log and the 250 reply of SMTP show.`,
		Example: "  umsd trace 3fq2k7wm4a",
		Args:    cli.Args(1, 1),
		RunE:    s.operate(s.trace),
	}
}

func (s *server) trace(ctx context.Context, agent wire.Caller, args []string) error {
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

func (s *server) listQueue(ctx context.Context, agent wire.Caller, _ []string) error {
	waiting, err := pages(ctx, agent, wire.Queue, func(w wire.Waiting) []byte { return w.Place })
	if err != nil {
		return err
	}
	var results []queueResult
	for _, w := range waiting {
		result := queueResult{ID: w.TISM.String(), Entry: w.Entry.String(), From: w.From, To: w.To, Internet: w.Internet, Size: w.Size, Since: w.Since.Std(), Next: w.Next.Std()}
		if w.Reason != nil {
			result.Reason = w.Reason.Message
		}
		results = append(results, result)
	}
	senders, err := hosted.Waiting(s.dir())
	if err != nil {
		return err
	}
	for _, name := range senders {
		s.Notef("%s has mail that is not in the queue yet, for a reason that is in the log. If the server has restarted since, it goes at their next login.", name)
	}
	if len(results)+len(senders) == 0 && !s.JSON {
		s.Notef("The queue is empty.")
	}
	return cli.Table(s.Shell, results, "ID FROM TO KIND SIZE SINCE NEXT REASON", func(q queueResult) []string {
		kind := "sealed"
		if q.Internet {
			kind = "internet"
		}
		return []string{fmt.Sprintf("%.10s", q.ID), string(q.From), string(q.To), kind, cli.Bytes(q.Size), cli.Time(q.Since), q.Next.Local().Format(time.TimeOnly), q.Reason}
	})
}

func (s *server) retryQueue(ctx context.Context, agent wire.Caller, args []string) (err error) {
	var domain keys.Domain
	if len(args) > 0 {
		if domain, err = keys.ParseDomain(args[0]); err != nil {
			return err
		}
	}
	count, err := wire.Retry.Call(ctx, agent, domain)
	if err != nil {
		return err
	}
	return cli.Print(s.Shell, struct {
		Due int `json:"due"`
	}{count}, cli.Count(count, "post")+" brought forward")
}
