package lists

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

type subscriberResult struct {
	Address string               `json:"address"`
	State   wire.SubscriberState `json:"state,omitempty"`
	Asked   time.Time            `json:"asked,omitzero"`
	Bounces int                  `json:"bounces"`
	Bounced time.Time            `json:"bounced,omitzero"`
	Status  string               `json:"status,omitempty"`
}

func showSubscriber(s wire.Subscriber) subscriberResult {
	result := subscriberResult{Address: s.Address, State: s.State, Bounces: s.Bounces}
	if s.State != "" {
		result.Asked = s.Asked.Std()
	}
	if s.Bounces > 0 {
		result.Bounced, result.Status = s.Bounced.Std(), s.Status
	}
	return result
}

func (c Commands) add() *cobra.Command {
	return &cobra.Command{
		Use:   "add LIST ADDRESS...",
		Short: "Ask people to subscribe, or approve those who have asked",
		Long: `Mails each address a request to confirm. It gets posts only once its holder has, which they can do
for three days. One that has asked and confirmed by itself is subscribed at once, and one that is
suspended is asked again.`,
		Example: "  ums list add dev carol@c.example dave@d.example",
		Args:    cli.Args(2, -1),
		RunE: c.withList(func(ctx context.Context, l list, addresses []string) error {
			return c.each(ctx, l, addresses, c.Agent.AddSubscriber)
		}),
	}
}

func (c Commands) rm() *cobra.Command {
	return &cobra.Command{
		Use: "rm LIST ADDRESS...", Short: "Take addresses off a list", Example: "  ums list rm dev carol@c.example",
		Args: cli.Args(2, -1),
		RunE: c.withList(func(ctx context.Context, l list, addresses []string) error {
			return c.each(ctx, l, addresses, c.Agent.RemoveSubscriber)
		}),
	}
}

// each takes a step with every address, once all are known to be well formed.
func (c Commands) each(ctx context.Context, l list, addresses []string, step func(context.Context, keys.Address, string) (wire.Subscriber, error)) error {
	for _, address := range addresses {
		if _, err := wire.ParseSubscriber(address); err != nil {
			return cli.Usagef("%w", err)
		}
	}
	outcomes := map[wire.SubscriberState]string{"": "is off the list", wire.Unconfirmed: "is asked to confirm", wire.Subscribed: "is subscribed"}
	for _, address := range addresses {
		s, err := step(ctx, l.Address, address)
		if err == nil {
			err = cli.Print(c.Shell, showSubscriber(s), s.Address+" "+outcomes[s.State])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c Commands) subscribers() *cobra.Command {
	return &cobra.Command{
		Use:   "subscribers LIST",
		Short: "Show who is on a list",
		Long: fmt.Sprintf(`Shows each address as "unconfirmed" until its holder has agreed, "unapproved" while it waits for
your "ums list add", "subscribed", or "suspended" once %d posts to it have bounced.`, wire.MaxBounces),
		Example: "  ums list subscribers dev",
		Args:    cli.Args(1, 1),
		RunE: c.withList(func(ctx context.Context, l list, _ []string) error {
			all, err := c.Agent.Subscribers(ctx, l.Address)
			if err != nil {
				return err
			}
			var results []subscriberResult
			for _, s := range all {
				results = append(results, showSubscriber(s))
			}
			c.NoteIfNone(len(results), "No subscribers yet; `ums list add` asks some.")
			return cli.Table(c.Shell, results, "ADDRESS STATE ASKED BOUNCES", func(s subscriberResult) []string {
				var bounces string
				if s.Bounces > 0 {
					bounces = fmt.Sprintf("%d, the last on %s with %s", s.Bounces, cli.Time(s.Bounced), s.Status)
				}
				return []string{s.Address, string(s.State), cli.Time(s.Asked), bounces}
			})
		}),
	}
}
