package targets

import (
	"context"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ua"
)

// Who returns `ums who`.
func (c Commands) Who() *cobra.Command {
	type result struct {
		Address  keys.Address `json:"address"`
		Verified bool         `json:"verified"`
		Trust    ua.Trust     `json:"trust"`
		Away     string       `json:"away,omitempty"`
	}
	return &cobra.Command{
		Use:   "who NAME",
		Short: "List who is online in a room or live target",
		Long: `Lists the members of a room or live target who are online: those who run ums chat, tail or bridge, and
have not turned their presence off. One whose device vanishes is listed for up to 30 seconds more.
One who has said that they are away, as with /away in an IRC client, is listed with their reason.`,
		Example: "  ums who ops",
		Args:    cli.Args(1, 1),
		RunE: c.Synced(func(ctx context.Context, args []string) error {
			present, err := c.Agent.Present(ctx, args[0])
			if err != nil {
				return err
			}
			var results []result
			for _, p := range present {
				results = append(results, result{p.Address, p.Trust == ua.Verified, p.Trust, p.Away})
			}
			c.NoteIfNone(len(results), "Nobody is online.")
			return cli.Table(c.Shell, results, "ADDRESS TRUST AWAY", func(r result) []string { return []string{string(r.Address), string(r.Trust), r.Away} })
		}),
	}
}

// Presence returns `ums presence`.
func (c Commands) Presence() *cobra.Command {
	type result struct {
		Shown bool `json:"shown"`
	}
	return &cobra.Command{
		Use:   "presence [on|off]",
		Short: "Choose whether others see that you are online",
		Long: `Shows or sets, for all of your devices, whether the members of your rooms and live targets see that
you are online. It is on at first. With it off you still read, post and see who else is there.`,
		Example: "  ums presence\n  ums presence off",
		Args:    cli.Args(0, 1),
		RunE: c.Synced(func(ctx context.Context, args []string) error {
			if len(args) > 0 {
				if args[0] != "on" && args[0] != "off" {
					return cli.Usagef("presence is on or off, not %.40q", args[0])
				}
				if err := c.Agent.SetShown(args[0] == "on"); err != nil {
					return err
				}
				if err := c.Share(ctx); err != nil {
					return err
				}
			}
			shown, err := c.Agent.Shown()
			if err != nil {
				return err
			}
			return cli.Print(c.Shell, result{shown}, map[bool]string{true: "presence is on", false: "presence is off"}[shown])
		}),
	}
}
