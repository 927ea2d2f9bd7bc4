package leavers

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/steward"
)

// Disable returns `umsd user disable`.
func (s Commands) Disable() *cobra.Command {
	return &cobra.Command{
		Use:   "disable NAME",
		Short: "Shut a user out, and keep their mail",
		Long: `Cuts every device, bridge and login of a user at once, and refuses new ones, their webhooks, their
join links and their recovery phrase. Nothing is deleted: mail to them is still kept, and what they
have in the queue still goes. The owners of the rooms and groups that they read, here or elsewhere,
are asked to rotate those.`,
		Example: "  umsd user disable alice",
		Args:    cli.Args(1, 1), RunE: s.switchUser(true),
	}
}

// Enable returns `umsd user enable`.
func (s Commands) Enable() *cobra.Command {
	return &cobra.Command{
		Use:     "enable NAME",
		Short:   "Let a disabled user in again",
		Long:    "Lets a disabled user in again, with the devices and passwords that they had.",
		Example: "  umsd user enable alice",
		Args:    cli.Args(1, 1), RunE: s.switchUser(false),
	}
}

func (s Commands) switchUser(disabled bool) func(*cobra.Command, []string) error {
	return s.Operate(func(ctx context.Context, agent wire.Caller, args []string) error {
		address, err := s.UserAddress(args[0])
		if err != nil {
			return err
		}
		asked, err := wire.DisableUser.Call(ctx, agent, wire.Switch{Name: address.Name(), Disabled: disabled})
		if err != nil {
			return err
		}
		done := "enabled " + string(address)
		if disabled {
			done = fmt.Sprintf("disabled %s; mail to them is still kept", address)
		}
		if asked > 0 {
			s.Notef("They read %s of others, whose owners are asked to rotate.", cli.Count(asked, "target"))
		}
		if disabled {
			s.warnOfOwnTargets(ctx, agent, address.Name())
		}
		return cli.Print(s.Shell, struct {
			Address  keys.Address `json:"address"`
			Disabled bool         `json:"disabled"`
			Asked    int          `json:"asked_to_rotate"`
		}{address, disabled, asked}, done)
	})
}

// warnOfOwnTargets says what becomes of the shared targets of a user who has been disabled,
// since nobody is asked to rotate those.
func (s Commands) warnOfOwnTargets(ctx context.Context, agent wire.Caller, name keys.Name) {
	if has, err := wire.Appraise.Call(ctx, agent, name); err != nil {
		s.Notef("The targets that they own could not be counted: %v", err)
	} else if warning := steward.OwnTargets(has); warning != "" {
		s.Notef("%s", warning)
	}
}
