package targets

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

type targetResult struct {
	Name     string      `json:"name"`
	ID       string      `json:"id"`
	Kind     target.Kind `json:"kind"`
	Topic    string      `json:"topic,omitempty"`
	Home     keys.Domain `json:"home"`
	Owner    bool        `json:"owner"`
	Post     bool        `json:"post"`
	Read     bool        `json:"read"`
	Closed   bool        `json:"closed"`
	State    string      `json:"state"`
	Strategy string      `json:"strategy,omitempty"`
	// Goal is in milliseconds.
	Goal int64 `json:"goal_ms,omitempty"`
	// ExpireAfter is in seconds.
	ExpireAfter target.Seconds   `json:"expire_after,omitempty"`
	Expires     time.Time        `json:"expires,omitzero"`
	Unstored    bool             `json:"unstored,omitempty"`
	Retractable bool             `json:"retractable"`
	Direction   target.Direction `json:"direction"`
	Audience    string           `json:"audience,omitempty"`
	Address     target.Reach     `json:"address,omitempty"`
	Mirrors     []keys.Domain    `json:"mirrors,omitempty"`
	Quorum      int              `json:"quorum,omitempty"`
	MaxSize     int64            `json:"max_size,omitempty"`
	Media       string           `json:"media,omitempty"`
	Messages    int              `json:"messages"`
	// MailingList is the address whose gateway can read it, if any.
	MailingList keys.Address `json:"mailing_list,omitempty"`
}

func showTarget(t ua.Target) targetResult {
	result := targetResult{
		Name: t.Name, ID: t.ID.String(), Kind: t.Kind, Topic: t.Topic, Home: t.Home, Owner: t.Owner, Post: t.Rights.Post, Read: t.Rights.Read,
		State: target.Open.String(), ExpireAfter: t.Retention, Unstored: t.Unstored, Retractable: t.Retractable,
		Direction: t.Usual.Direction(), Media: t.Media, Messages: t.Messages, MailingList: t.MailingList,
	}
	if t.Expires != 0 {
		result.Expires = t.Expires.Std()
	}
	if terms := t.Terms; terms != nil {
		result.State, result.Strategy, result.MaxSize = terms.Phase.String(), terms.Strategy.Routine.String(), terms.MaxSize
		result.Audience, result.Address = terms.Audience.String(), t.Usual.Reach(terms.Audience)
		result.Mirrors, result.Quorum = terms.Mirrors, terms.Quorum
		if terms.Strategy.Routine == tism.Popular {
			result.Goal = terms.Strategy.Goal().Milliseconds()
		}
	}
	if t.Expired {
		result.State = "expired"
	}
	if result.State == target.Closed.String() && t.Removed {
		result.State = "removed"
	} else if result.State == target.Closed.String() && t.Rotating {
		result.State = "rotating"
	}
	result.Closed = result.State != target.Open.String()
	return result
}

func (t targetResult) rights() string {
	if t.Owner {
		return "owner"
	}
	return target.Rights{Post: t.Post, Read: t.Read}.String()
}

func (t targetResult) audience() string {
	if t.MailingList != "" {
		return fmt.Sprintf("%s; list %s, readable by its gateway", t.Audience, t.MailingList)
	}
	return t.Audience
}

func describeList(address keys.Address) string {
	return fmt.Sprintf("%s: readable by the gateway of %s, which sends new posts to subscribers as ordinary mail", address, address.Domain())
}

// Targets returns `ums targets`.
func (c Commands) Targets() *cobra.Command {
	return &cobra.Command{
		Use: "targets", Short: "List your targets", Example: "  ums targets",
		Annotations: client.Surveys,
		Args:        cli.Args(0, 0),
		RunE: c.Synced(func(context.Context, []string) error {
			targets, err := c.Agent.Targets()
			if err != nil {
				return err
			}
			var results []targetResult
			for _, t := range targets {
				results = append(results, showTarget(t))
			}
			c.NoteIfNone(len(results), "No targets yet; `ums new KIND NAME` makes one.")
			return cli.Table(c.Shell, results, "NAME KIND HOME RIGHTS STATE MESSAGES AUDIENCE", func(t targetResult) []string {
				return []string{t.Name, string(t.Kind), string(t.Home), t.rights(), t.State, strconv.Itoa(t.Messages), t.audience()}
			})
		}),
	}
}

// Close returns `ums close`.
func (c Commands) Close() *cobra.Command {
	return &cobra.Command{
		Use:     "close NAME",
		Short:   "Make one of your targets refuse all further posts",
		Long:    "Makes one of your targets refuse all further posts, for good. Its messages stay. It asks first, or\nwithout a terminal needs --yes.",
		Example: "  ums close orders",
		Args:    cli.Args(1, 1),
		RunE: c.Synced(func(ctx context.Context, args []string) error {
			t, err := c.Agent.Target(ctx, args[0])
			if err != nil {
				return err
			}
			if t.Owner {
				err = c.Confirm(fmt.Sprintf("close %q to all posts", t.Name))
			}
			if err == nil {
				err = c.Agent.CloseTarget(args[0])
			}
			if err == nil {
				err = c.Share(ctx)
			}
			if err != nil {
				return err
			}
			c.awaitListing(ctx, t)
			result := showTarget(t)
			result.Closed, result.State = true, target.Closed.String()
			return cli.Print(c.Shell, result, c.onceSynced("closed "+t.Name))
		}),
	}
}
