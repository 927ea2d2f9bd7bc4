package account

import (
	"context"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
)

const newPassphraseVariable = "UMS_NEW_PASSPHRASE"

// Passphrase returns `ums passphrase`.
func (c Commands) Passphrase() *cobra.Command {
	var remove bool
	command := &cobra.Command{
		Use:   "passphrase",
		Short: "Lock this device's keyring with a passphrase",
		Long: `Sets, changes or removes the passphrase of this device's keyring. The mail on this device is sealed
with a key in the keyring. Without a terminal, the new passphrase is $UMS_NEW_PASSPHRASE.`,
		Example:     "  ums passphrase\n  ums passphrase --remove",
		Args:        cli.Args(0, 0),
		Annotations: client.Unhurried,
		RunE: c.WithAgent(func(context.Context, []string) (err error) {
			passphrase, line := "", "the keyring has no passphrase"
			if !remove {
				if passphrase, err = c.NewPassphrase(newPassphraseVariable, true); err != nil {
					return err
				}
				line = "the keyring is locked"
			}
			if err := c.Agent.SetPassphrase(passphrase); err != nil {
				return err
			}
			return cli.Print(c.Shell, struct {
				Locked bool `json:"locked"`
			}{!remove}, line)
		}),
	}
	command.Flags().BoolVar(&remove, "remove", false, "leave the keyring unlocked")
	return command
}
