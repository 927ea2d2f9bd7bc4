package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ua"
)

const (
	passphraseVariable    = "UMS_PASSPHRASE"
	newPassphraseVariable = "UMS_NEW_PASSPHRASE"
)

func (c *client) askPassphrase() (string, error) {
	if passphrase := os.Getenv(passphraseVariable); passphrase != "" {
		return passphrase, nil
	}
	if !c.Interactive() {
		return "", fmt.Errorf("%w; set %s, or run this in a terminal", ua.ErrLocked, passphraseVariable)
	}
	return c.Password("Passphrase")
}

// newPassphrase returns that of a variable, or else asks if one is wanted.
func (c *client) newPassphrase(variable string, wanted bool) (string, error) {
	if passphrase := os.Getenv(variable); passphrase != "" || !wanted {
		return passphrase, nil
	}
	if !c.Interactive() {
		return "", cli.Usagef("there is no terminal to ask for a passphrase in; set %s", variable)
	}
	passphrase, err := c.Password("New passphrase")
	if err != nil {
		return "", err
	}
	again, err := c.Password("Once more")
	if err == nil && (again != passphrase || passphrase == "") {
		err = errors.New("the passphrases differ, or are empty; try again")
	}
	return passphrase, err
}

func (c *client) passphraseCommand() *cobra.Command {
	var remove bool
	command := &cobra.Command{
		Use:   "passphrase",
		Short: "Lock this device's keyring with a passphrase",
		Long: `Sets, changes or removes the passphrase of this device's keyring. The mail on this device is sealed
with a key in the keyring. Without a terminal, the new passphrase is $UMS_NEW_PASSPHRASE.`,
		Example: "  ums passphrase\n  ums passphrase --remove",
		Args:    cli.Args(0, 0),
		RunE: c.withAgent(func(context.Context, []string) (err error) {
			passphrase, line := "", "the keyring has no passphrase"
			if !remove {
				if passphrase, err = c.newPassphrase(newPassphraseVariable, true); err != nil {
					return err
				}
				line = "the keyring is locked"
			}
			if err := c.agent.SetPassphrase(passphrase); err != nil {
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
