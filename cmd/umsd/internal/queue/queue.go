// Package queue has the commands that say where mail is: queue and trace.
package queue

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/server"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/hosted"
)

// Commands has a method for each, which returns it.
type Commands struct{ *server.Server }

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

// Queue returns `umsd queue`.
func (s Commands) Queue() *cobra.Command {
	command := &cobra.Command{
		Use:   "queue",
		Short: "List the posts that wait for delivery",
		Long: `Lists the posts that wait for delivery, and why. Each is tried again after a quarter of its age,
between a second and 15 minutes, and at once when its server is heard from; internet mail, between
a minute and an hour. After five days it fails, and its sender is told.`,
		Example: "  umsd queue",
		Args:    cli.Args(0, 0),
		RunE:    s.Operate(s.listQueue),
	}
	command.AddCommand(&cobra.Command{
		Use: "retry [DOMAIN]", Short: "Try the queue for a domain, or all of it, now", Example: "  umsd queue retry b.example",
		Args: cli.Args(0, 1), RunE: s.Operate(s.retryQueue),
	})
	return command
}

func (s Commands) listQueue(ctx context.Context, agent wire.Caller, _ []string) error {
	waiting, err := server.Pages(ctx, agent, wire.Queue, func(w wire.Waiting) []byte { return w.Place })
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
	senders, err := hosted.Waiting(s.Dir())
	if err != nil {
		return err
	}
	for _, name := range senders {
		s.Notef("%s has mail that is not in the queue yet, for a reason that is in the log. If the server has restarted since, it goes at their next login.", name)
	}
	s.NoteIfNone(len(results)+len(senders), "The queue is empty.")
	return cli.Table(s.Shell, results, "ID FROM TO KIND SIZE SINCE NEXT REASON", func(q queueResult) []string {
		kind := "sealed"
		if q.Internet {
			kind = "internet"
		}
		return []string{fmt.Sprintf("%.10s", q.ID), string(q.From), string(q.To), kind, cli.Bytes(q.Size), cli.Time(q.Since), q.Next.Local().Format(time.TimeOnly), q.Reason}
	})
}

func (s Commands) retryQueue(ctx context.Context, agent wire.Caller, args []string) (err error) {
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
