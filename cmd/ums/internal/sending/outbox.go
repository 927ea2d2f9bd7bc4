package sending

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// Outbox returns `ums outbox`.
func (c Commands) Outbox() *cobra.Command {
	command := &cobra.Command{
		Use:   "outbox",
		Short: "Show what has become of the messages you sent",
		Long: `Syncs, and shows each recipient of what your devices have sent in the last 30 days: local (on this
device only), queued (at your server), delivered, or failed, with the reason. Of the delivered,
it shows the last ten; JSON has all.`,
		Example: "  ums outbox",
		Args:    cli.Args(0, 0),
		RunE:    c.Listing(c.listOutbox),
	}
	command.AddCommand(&cobra.Command{
		Use:         "cancel ID",
		Short:       "Stop a message that has not been delivered",
		Long:        "Stops a message for the recipients who do not have it yet, and exits 1 if any has. Your copy stays\nin the folder sent.",
		Example:     "  ums outbox cancel 3fq2",
		Args:        cli.Args(1, 1),
		Annotations: client.Prompt,
		RunE: c.WithAgent(func(ctx context.Context, args []string) error {
			sent, err := c.Agent.Cancel(ctx, args[0])
			if err != nil {
				return err
			}
			if err := c.showDeliveries(sent.Deliveries); err != nil {
				return err
			}
			if at := slices.IndexFunc(sent.Deliveries, func(d ua.Delivery) bool { return d.Status == wire.Delivered }); at >= 0 {
				return fmt.Errorf("too late for %s, who has it already", sent.Deliveries[at].To)
			}
			return nil
		}),
	})
	return command
}

func (c Commands) listOutbox(context.Context, []string) error {
	const recent = 10
	var shown, delivered []ua.Delivery
	for d, err := range c.Agent.Outbox() {
		switch {
		case err != nil:
			return err
		case c.JSON:
			if err := cli.Print(c.Shell, client.ShowDelivery(d)); err != nil {
				return err
			}
		case d.Status == wire.Delivered:
			delivered = append(delivered[max(0, len(delivered)+1-recent):], d)
		default:
			shown = append(shown, d)
		}
	}
	if shown = append(shown, delivered...); len(shown) == 0 && !c.JSON {
		c.Notef("The outbox is empty.")
	}
	slices.SortStableFunc(shown, func(a, b ua.Delivery) int { return a.Since.Compare(b.Since) })
	return c.showDeliveries(shown)
}

func (c Commands) showDeliveries(all []ua.Delivery) error {
	var results []client.DeliveryResult
	for _, d := range all {
		results = append(results, client.ShowDelivery(d))
	}
	return cli.Table(c.Shell, results, "ID DATE STATUS TO SUBJECT REASON", func(d client.DeliveryResult) []string {
		return []string{d.ID[:10], cli.Time(d.Date), string(d.Status), d.To, fmt.Sprintf("%.30s", d.Subject), d.Reason}
	})
}

// Sync returns `ums sync`.
func (c Commands) Sync() *cobra.Command {
	var bodies bool
	command := &cobra.Command{
		Use:         "sync",
		Annotations: client.ResumesAndSurveys,
		Short:       "Empty the outbox and catch up",
		Long:        "Empties the outbox, catches up, and learns the server's present addresses. It exits 1 if the\nserver is out of reach, and warns of each message that has to stay on this device.",
		Example:     "  ums sync\n  ums sync --bodies",
		Args:        cli.Args(0, 0),
		RunE: c.WithAgent(func(ctx context.Context, _ []string) error {
			defer collectSeldom()()
			if err := c.Agent.Sync(ctx); err != nil {
				return err
			}
			if bodies {
				if _, err := c.Agent.FetchBodies(ctx); err != nil {
					return err
				}
			}
			unsent, err := c.Agent.Unsent()
			if err != nil {
				return err
			}
			line := "up to date"
			for _, d := range unsent {
				c.Warn(stillHere(d))
				line = "caught up; the outbox is not empty"
			}
			return cli.Print(c.Shell, struct {
				Local int `json:"local"`
			}{len(unsent)}, line)
		}),
	}
	command.Flags().BoolVar(&bodies, "bodies", false, "also fetch large messages, so that all can be read offline")
	return command
}

// stillHere is the warning about a delivery that a sync has left on this device. One
// with no reason came after the sync's try, or is another process's to upload.
func stillHere(d ua.Delivery) error {
	reason := cmp.Or(client.ShowDelivery(d).Reason, "another ums command is sending it")
	return fmt.Errorf("%s to %s is still on this device: %s", client.Short(d.Message), d.To, reason)
}
