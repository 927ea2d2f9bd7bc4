package client

import (
	"errors"
	"fmt"
	"io"
	"os"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// PassphraseVariable is the environment's variable that opens the keyring.
const PassphraseVariable = "UMS_PASSPHRASE"

func (c *Client) askPassphrase() (string, error) {
	if passphrase := os.Getenv(PassphraseVariable); passphrase != "" {
		return passphrase, nil
	}
	if !c.Interactive() {
		return "", fmt.Errorf("%w; set %s, or run this in a terminal", ua.ErrLocked, PassphraseVariable)
	}
	return c.Password("Passphrase")
}

// NewPassphrase returns that of a variable, or else asks if one is wanted.
func (c *Client) NewPassphrase(variable string, wanted bool) (string, error) {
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

// MessageInput returns standard input, unless it is a file that is too large to send.
func (c *Client) MessageInput() (io.Reader, error) {
	if info, err := os.Stdin.Stat(); err == nil && info.Size() > tism.MaxSize {
		return nil, fmt.Errorf("standard input is %s: %w", cli.Bytes(info.Size()), tism.ErrTooLarge)
	}
	return c.Stdin(), nil
}
