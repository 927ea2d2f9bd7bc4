package bridge

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
)

type passwordResult struct {
	Label    string    `json:"label"`
	Password string    `json:"password,omitempty"`
	Created  time.Time `json:"created,omitzero"`
	Removed  bool      `json:"removed,omitempty"`
	Void     bool      `json:"void,omitempty"`
}

// Password returns `ums password`.
func (c Commands) Password() *cobra.Command {
	return cli.Group("password", "Add, list and remove the passwords of mail clients",
		&cobra.Command{
			Use:   "add LABEL",
			Short: "Print a new app password for the bridge",
			Long: `Prints a new app password, with which a mail client logs in to ` + "`ums bridge`" + ` on any of your
devices. It is shown only this once, so make one for each client. The user name is your address, or
the part before its @.`,
			Example: "  ums password add thunderbird",
			Args:    cli.Args(1, 1), RunE: c.Synced(c.addPassword),
		},
		&cobra.Command{
			Use: "ls", Short: "List your app passwords", Example: "  ums password ls",
			Args: cli.Args(0, 0), RunE: c.Listing(c.listPasswords),
		},
		&cobra.Command{
			Use:     "rm LABEL",
			Short:   "Remove an app password",
			Long:    "Removes an app password. Each bridge drops the clients that used it, as soon as it hears of that.",
			Example: "  ums password rm thunderbird",
			Args:    cli.Args(1, 1), RunE: c.Synced(c.removePassword),
		},
	)
}

func (c Commands) addPassword(ctx context.Context, args []string) error {
	password, err := c.Agent.AddPassword(args[0])
	if err != nil {
		return err
	}
	c.Notef("A mail client logs in to `ums bridge` as %s with this password, which is not shown again:", c.Agent.Address())
	if err := cli.Print(c.Shell, passwordResult{Label: args[0], Password: password}, password); err != nil {
		return err
	}
	return c.Share(ctx)
}

func (c Commands) listPasswords(context.Context, []string) error {
	passwords, err := c.Agent.Passwords()
	if err != nil {
		return err
	}
	var results []passwordResult
	for _, p := range passwords {
		results = append(results, passwordResult{Label: p.Label, Created: p.Created, Void: p.Void})
	}
	return cli.Table(c.Shell, results, "LABEL CREATED", func(p passwordResult) []string {
		if p.Void {
			return []string{p.Label, cli.Time(p.Created) + " (void: your keys were replaced)"}
		}
		return []string{p.Label, cli.Time(p.Created)}
	})
}

func (c Commands) removePassword(ctx context.Context, args []string) error {
	if err := c.Agent.RemovePassword(args[0]); err != nil {
		return err
	}
	if err := c.Share(ctx); err != nil {
		return err
	}
	return cli.Print(c.Shell, passwordResult{Label: args[0], Removed: true}, "removed "+args[0])
}
