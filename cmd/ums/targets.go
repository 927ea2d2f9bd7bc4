package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

type targetResult struct {
	Name     string      `json:"name"`
	ID       string      `json:"id"`
	Kind     target.Kind `json:"kind"`
	Home     keys.Domain `json:"home"`
	Owner    bool        `json:"owner"`
	Post     bool        `json:"post"`
	Read     bool        `json:"read"`
	Closed   bool        `json:"closed"`
	Strategy string      `json:"strategy,omitempty"`
	// ExpireAfter is in seconds.
	ExpireAfter target.Seconds `json:"expire_after,omitempty"`
	MaxSize     int64          `json:"max_size,omitempty"`
	Messages    int            `json:"messages"`
}

func showTarget(t ua.Target) targetResult {
	result := targetResult{
		Name: t.Name, ID: t.ID.String(), Kind: t.Kind, Home: t.Home, Owner: t.Owner, Post: t.Rights.Post, Read: t.Rights.Read,
		ExpireAfter: t.Retention, Messages: t.Messages,
	}
	if t.Terms != nil {
		result.Closed, result.Strategy, result.MaxSize = t.Terms.Phase != target.Open, t.Terms.Strategy.Routine.String(), t.Terms.MaxSize
	}
	return result
}

func (t targetResult) rights() string {
	if t.Owner {
		return "owner"
	}
	return target.Rights{Post: t.Post, Read: t.Read}.String()
}

func (t targetResult) state() string {
	if t.Closed {
		return "closed"
	}
	return "open"
}

func (c *client) targetsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "targets", Short: "List your targets", Example: "  ums targets",
		Args: cli.Args(0, 0),
		RunE: c.synced(func(context.Context, []string) error {
			targets, err := c.agent.Targets()
			if err != nil {
				return err
			}
			var results []targetResult
			for _, t := range targets {
				results = append(results, showTarget(t))
			}
			if len(results) == 0 && !c.JSON {
				c.Notef("No targets yet; `ums new KIND NAME` makes one.")
			}
			return cli.Table(c.Shell, results, "NAME KIND HOME RIGHTS STATE MESSAGES", func(t targetResult) []string {
				return []string{t.Name, string(t.Kind), string(t.Home), t.rights(), t.state(), strconv.Itoa(t.Messages)}
			})
		}),
	}
}

func (c *client) infoCommand() *cobra.Command {
	return &cobra.Command{
		Use: "info NAME", Short: "Describe a target", Example: "  ums info orders",
		Args: cli.Args(1, 1),
		RunE: c.synced(func(ctx context.Context, args []string) error {
			found, err := c.agent.Target(ctx, args[0])
			if err != nil {
				return err
			}
			t, keeps := showTarget(found), "for ever"
			if retention := cli.Duration(found.Retention.Duration()); retention > 0 {
				keeps = "for " + retention.String()
			}
			return cli.Print(c.Shell, t,
				cli.Field("Name", t.Name), cli.Field("Kind", string(t.Kind)), cli.Field("Id", t.ID), cli.Field("Home", string(t.Home)),
				cli.Field("Your rights", t.rights()), cli.Field("State", t.state()), cli.Field("Strategy", t.Strategy),
				cli.Field("Keeps", keeps), cli.Field("Size limit", cli.Bytes(cmp.Or(t.MaxSize, tism.MaxSize))),
				cli.Field("Messages", strconv.Itoa(t.Messages)),
			)
		}),
	}
}

func (c *client) closeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "close NAME",
		Short:   "Make one of your targets refuse all further posts",
		Long:    "Makes one of your targets refuse all further posts, for good. Its messages stay. It asks first, or\nwithout a terminal needs --yes.",
		Example: "  ums close orders",
		Args:    cli.Args(1, 1),
		RunE: c.synced(func(ctx context.Context, args []string) error {
			t, err := c.agent.Target(ctx, args[0])
			if err != nil {
				return err
			}
			if t.Owner {
				err = c.Confirm(fmt.Sprintf("close %q to all posts", t.Name))
			}
			if err == nil {
				err = c.agent.CloseTarget(args[0])
			}
			if err == nil {
				err = c.share(ctx)
			}
			if err != nil {
				return err
			}
			result := showTarget(t)
			result.Closed = true
			return cli.Print(c.Shell, result, "closed "+t.Name)
		}),
	}
}
