package cockpit

import (
	"context"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/server"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/steward"
)

// Command is `umsd operator`.
func Command(s *server.Server) *cobra.Command {
	return cli.Group("operator", "Turn the operator's view in a browser on or off", &cobra.Command{
		Use:   "password",
		Short: "Print a new password for the operator's view",
		Long: `Prints a new password for the operator's view, which is at /operator/ on the web port and is off
until then. It replaces any earlier one, and logs out every browser that used that. The server
keeps only a hash of it. JSON: password.`,
		Example: "  umsd operator password",
		Args:    cli.Args(0, 0),
		RunE: s.Operate(func(ctx context.Context, agent wire.Caller, _ []string) error {
			password, err := steward.NewPassword(ctx, agent)
			if err != nil {
				return err
			}
			s.Notef("Log in at /operator/ on the web port (`umsd serve --web`) with this password, which is not shown again:")
			return cli.Print(s.Shell, struct {
				Password string `json:"password"`
			}{string(password)}, string(password))
		}),
	}, &cobra.Command{
		Use:     "off",
		Short:   "Turn the operator's view off, and log out every browser",
		Example: "  umsd operator off",
		Args:    cli.Args(0, 0),
		RunE: s.Operate(func(ctx context.Context, agent wire.Caller, _ []string) error {
			if err := steward.RemovePassword(ctx, agent); err != nil {
				return err
			}
			return cli.Print(s.Shell, struct {
				On bool `json:"on"`
			}{}, "the operator's view is off")
		}),
	})
}
