package cockpit

import (
	"context"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/steward"
)

// Operate makes a command of what the operator asks of the agent.
type Operate func(run func(context.Context, wire.Caller, []string) error) func(*cobra.Command, []string) error

// Command is `umsd operator`.
func Command(shell *cli.Shell, operate Operate) *cobra.Command {
	return cli.Group("operator", "Turn the operator's view in a browser on or off", &cobra.Command{
		Use:   "password",
		Short: "Print a new password for the operator's view",
		Long: `Prints a new password for the operator's view, which is at /operator/ on the web port and is off
until then. It replaces any earlier one, and logs out every browser that used that. The server
keeps only a hash of it. JSON: password.`,
		Example: "  umsd operator password",
		Args:    cli.Args(0, 0),
		RunE: operate(func(ctx context.Context, agent wire.Caller, _ []string) error {
			password, err := steward.NewPassword(ctx, agent)
			if err != nil {
				return err
			}
			shell.Notef("Log in at /operator/ on the web port (`umsd serve --web`) with this password, which is not shown again:")
			return cli.Print(shell, struct {
				Password string `json:"password"`
			}{string(password)}, string(password))
		}),
	}, &cobra.Command{
		Use:     "off",
		Short:   "Turn the operator's view off, and log out every browser",
		Example: "  umsd operator off",
		Args:    cli.Args(0, 0),
		RunE: operate(func(ctx context.Context, agent wire.Caller, _ []string) error {
			if err := steward.RemovePassword(ctx, agent); err != nil {
				return err
			}
			return cli.Print(shell, struct {
				On bool `json:"on"`
			}{}, "the operator's view is off")
		}),
	})
}
