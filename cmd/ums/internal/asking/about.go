package asking

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/cmd/ums/internal/routing"
	"example.org/ums/tism/filter"
	"example.org/ums/ua"
)

type topicResult struct {
	ID      string        `json:"id"`
	About   filter.Filter `json:"about"`
	Created time.Time     `json:"created"`
	Until   time.Time     `json:"until"`
	Removed bool          `json:"removed,omitempty"`
}

func showTopic(t ua.Topic) topicResult {
	return topicResult{ID: t.ID.String(), About: t.Filter, Created: t.Created, Until: t.Until}
}

// personal returns the ways to make, list and remove offers to take questions.
func (c Commands) personal(command *cobra.Command) []offering {
	flags := command.Flags()
	about := flags.String("about", "", "take the questions that reach this `filter` into your inbox, until --rm; ums reply answers them")
	flags.Bool("ls", false, "list what you take questions about")
	gone := flags.String("rm", "", "stop taking the questions of the offer with this `id` or filter")
	return []offering{
		{"about", func(ctx context.Context) error { return c.offerAbout(ctx, *about) }},
		{"ls", c.listTopics},
		{"rm", func(ctx context.Context) error { return c.removeTopic(ctx, *gone) }},
	}
}

func (c Commands) offerAbout(ctx context.Context, text string) error {
	f, err := routing.ParseFilter(text)
	if err != nil {
		return err
	}
	t, err := c.Agent.OfferAbout(ctx, f)
	if err != nil {
		return err
	}
	c.Notef("ready: such questions come to your inbox, also while you are offline, until `ums offer --rm %s`", client.Short(t.ID))
	return cli.Print(c.Shell, showTopic(t), fmt.Sprintf("%s offered about %s", client.Short(t.ID), t.Filter))
}

func (c Commands) listTopics(ctx context.Context) error {
	topics, err := c.Agent.Topics(ctx)
	if err != nil {
		return err
	}
	var results []topicResult
	for _, t := range topics {
		results = append(results, showTopic(t))
	}
	c.NoteIfNone(len(results), "You take no questions; `ums offer --about FILTER` changes that.")
	return cli.Table(c.Shell, results, "ID CREATED ABOUT", func(t topicResult) []string {
		return []string{fmt.Sprintf("%.10s", t.ID), cli.Time(t.Created), t.About.String()}
	})
}

func (c Commands) removeTopic(ctx context.Context, name string) error {
	topics, err := c.Agent.Topics(ctx)
	if err != nil {
		return err
	}
	f, notFilter := filter.Parse(name)
	topics = slices.DeleteFunc(topics, func(t ua.Topic) bool {
		if notFilter == nil {
			return t.Filter.Key() != f.Key()
		}
		return name == "" || !strings.HasPrefix(t.ID.String(), strings.ToLower(name))
	})
	if len(topics) == 0 {
		return fmt.Errorf("you have no offer %.80q; `ums offer --ls` lists yours", name)
	}
	// Two devices may each have made the same offer, and then both go.
	if len(topics) > 1 && notFilter != nil {
		return cli.Usagef("%.80q fits %d offers; give more of the id", name, len(topics))
	}
	for _, t := range topics {
		if err := c.Agent.WithdrawTopic(ctx, t); err != nil {
			return err
		}
	}
	result := showTopic(topics[0])
	result.Removed = true
	return cli.Print(c.Shell, result, fmt.Sprintf("removed the offer about %s", result.About))
}
