package account

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/keys"
)

type deviceResult struct {
	Name     string    `json:"name"`
	Enrolled time.Time `json:"enrolled,omitzero"`
	This     bool      `json:"this"`
	SendOnly bool      `json:"send_only"`
	Revoked  bool      `json:"revoked"`
	Outdated bool      `json:"outdated,omitempty"`
}

// Device returns `ums device`.
func (c Commands) Device() *cobra.Command {
	var sendOnly bool
	add := &cobra.Command{
		Use:   "add",
		Short: "Print a join link for another device",
		Long: `Prints a link by which one more device can join, within a day. Whoever has the link gets your
keys, so pass it on privately. A device that only sends, such as a script on a server, signs as
you and can read nothing.`,
		Example: "  ums device add\n  ums device add --send-only",
		Args:    cli.Args(0, 0),
		RunE: c.WithAgent(func(ctx context.Context, _ []string) error {
			add := c.Agent.AddDevice
			if sendOnly {
				add = c.Agent.AddSendOnlyDevice
			}
			link, err := add(ctx)
			if err != nil {
				return err
			}
			c.Notef("On the other device, run `ums join` with this link:")
			return cli.Print(c.Shell, client.LinkResult{Link: link.Link()}, link.Link())
		}),
	}
	add.Flags().BoolVar(&sendOnly, "send-only", false, "let the device send and nothing else")
	return cli.Group("device", "Add, list and revoke your devices", add,
		&cobra.Command{
			Use: "ls", Short: "List your devices", Example: "  ums device ls",
			Args: cli.Args(0, 0), RunE: c.WithAgent(c.listDevices),
		},
		c.revokeCommand(), c.rekeyCommand(),
	)
}

func (c Commands) revokeCommand() *cobra.Command {
	var rotate bool
	command := &cobra.Command{
		Use:   "revoke NAME",
		Short: "Cut a device off",
		Long: `Cuts a device off from your server at once, and voids your unused join links. It keeps the
mail and keys that it has. Revoking the device that you are using needs confirming.

For a device that someone else may have, add --rotate, which reads your recovery phrase from standard
input and replaces your keys and those of the targets that you own. You keep your address, fingerprint
and mail. Your app passwords and webhooks become void, as do invites that nobody has accepted, and
each of your other devices needs ` + "`ums device rekey`" + `. If it is interrupted, repeat it.`,
		Example: "  ums device revoke old-phone\n  ums device revoke stolen-laptop --rotate",
		Args:    cli.Args(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if rotate {
				return c.revokeAndRotate(command.Context(), args[0])
			}
			return c.WithAgent(c.revokeDevice)(command, args)
		},
	}
	command.Flags().BoolVar(&rotate, "rotate", false, "also replace the keys that the device had")
	return command
}

func (c Commands) listDevices(ctx context.Context, _ []string) error {
	account, err := c.Agent.Account(ctx)
	if err != nil {
		return err
	}
	var results []deviceResult
	for _, d := range account.Devices {
		results = append(results, deviceResult{d.Name, d.Enrolled, d.This, d.SendOnly, d.Revoked, d.Outdated})
	}
	return cli.Table(c.Shell, results, "NAME ENROLLED STATE", func(d deviceResult) []string {
		state := "active"
		switch {
		case d.Revoked:
			state = "revoked"
		case d.Outdated:
			state = "needs rekey"
		case d.This:
			state = "this device"
		case d.SendOnly:
			state = "sends only"
		}
		return []string{d.Name, cli.Time(d.Enrolled), state}
	})
}

func (c Commands) revokeDevice(ctx context.Context, args []string) error {
	this := args[0] == c.Agent.DeviceName()
	if this {
		if err := c.Confirm("cut off the device that you are using"); err != nil {
			return err
		}
	}
	if err := c.Agent.Revoke(ctx, args[0]); err != nil {
		return err
	}
	return cli.Print(c.Shell, deviceResult{Name: args[0], This: this, Revoked: true}, "revoked "+args[0])
}

// Account returns `ums account`.
func (c Commands) Account() *cobra.Command {
	return &cobra.Command{
		Use: "account", Short: "Show your address, fingerprint and quota", Example: "  ums account",
		Args: cli.Args(0, 0),
		RunE: c.WithAgent(func(ctx context.Context, _ []string) error {
			result := struct {
				Address     keys.Address `json:"address"`
				Device      string       `json:"device"`
				Fingerprint string       `json:"fingerprint"`
				Used        int64        `json:"used,omitempty"`
				Quota       int64        `json:"quota,omitempty"`
			}{Address: c.Agent.Address(), Device: c.Agent.DeviceName(), Fingerprint: c.Agent.Root().Fingerprint()}
			lines := []string{cli.Field("Address", string(result.Address)), cli.Field("Device", result.Device), cli.Field("Fingerprint", result.Fingerprint)}
			err := c.Tolerate(ctx, func(ctx context.Context) error {
				if c.Agent.SendOnly() {
					return nil
				}
				account, err := c.Agent.Account(ctx)
				if result.Used, result.Quota = account.Used, account.Quota; err == nil {
					lines = append(lines, cli.Field("Stored", fmt.Sprintf("%s of %s", cli.Bytes(account.Used), cli.Bytes(account.Quota))))
				}
				return err
			}, "the quota is not shown")
			if err != nil {
				return err
			}
			return cli.Print(c.Shell, result, lines...)
		}),
	}
}
