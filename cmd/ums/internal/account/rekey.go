package account

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

type rekeyResult struct {
	Name       string          `json:"name"`
	Revoked    bool            `json:"revoked"`
	Generation keys.Generation `json:"generation"`
	// Outdated has the devices that need `ums device rekey`.
	Outdated []string `json:"outdated,omitempty"`
	// Exposed has the targets that only their owners can rotate.
	Exposed []exposureResult `json:"exposed,omitempty"`
}

type exposureResult struct {
	Name  string       `json:"name"`
	Owner keys.Address `json:"owner,omitempty"`
}

func (c Commands) readPhrase() (keys.Phrase, error) {
	words, err := c.ReadSecret("Recovery phrase", func(text string) bool {
		return len(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })) >= keys.PhraseWords
	})
	if err != nil {
		return keys.Phrase{}, err
	}
	return keys.ParsePhrase(words)
}

func (c Commands) rekeyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rekey",
		Short: "Give this device your new keys",
		Long: "Gives this device the keys that `ums device revoke --rotate` made on another, by your recovery\n" +
			"phrase, which it reads from standard input. Until then your server refuses the device. It keeps\n" +
			"its mail, and what it had not yet sent or filed goes out now.",
		Example: "  ums device rekey",
		Args:    cli.Args(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			dir, err := c.Profile()
			if err != nil {
				return err
			}
			phrase, err := c.readPhrase()
			if err != nil {
				return err
			}
			if c.Agent, err = ua.Rekey(command.Context(), dir, phrase, c.Options()); err != nil {
				return err
			}
			defer c.Agent.Close()
			if err := c.Tolerate(command.Context(), c.Agent.Sync, "run `ums sync` to fetch your mail"); err != nil {
				return err
			}
			result := rekeyResult{Name: c.Agent.DeviceName(), Generation: c.Agent.Generation()}
			return cli.Print(c.Shell, result, fmt.Sprintf("%s has generation %d of your keys", result.Name, result.Generation))
		},
	}
}

func (c Commands) revokeAndRotate(ctx context.Context, name string) error {
	dir, err := c.Profile()
	if err != nil {
		return err
	}
	phrase, err := c.readPhrase()
	if err != nil {
		return err
	}
	if c.Agent, err = ua.RevokeAndRotate(ctx, dir, name, phrase, c.Options()); wire.Final(err) {
		return err
	} else if err != nil {
		return fmt.Errorf("%w; repeat this command to finish", err)
	}
	defer c.Agent.Close()
	exposed, err := c.Agent.Exposed()
	if err != nil {
		return err
	}
	hooks, err := c.Agent.Hooks()
	if err != nil {
		return err
	}
	account, err := c.Agent.Account(ctx)
	if err != nil {
		return err
	}
	result := rekeyResult{Name: name, Revoked: true, Generation: c.Agent.Generation()}
	for _, d := range account.Devices {
		if d.Outdated {
			result.Outdated = append(result.Outdated, d.Name)
		}
	}
	for _, t := range exposed {
		result.Exposed = append(result.Exposed, exposureResult(t))
	}
	if err := cli.Print(c.Shell, result, fmt.Sprintf("revoked %s, and replaced your keys by generation %d", name, result.Generation)); err != nil {
		return err
	}
	if len(result.Outdated) > 0 {
		c.Notef("Run `ums device rekey` on each device that you still use: %s.", strings.Join(result.Outdated, ", "))
	}
	for _, t := range exposed {
		c.Notef("%s still has the keys of %q; ask %s to run `ums rotate` on it.", name, t.Name, cmp.Or(string(t.Owner), "its owner"))
	}
	c.Notef("Your own targets have new keys too, so invites that nobody has accepted are void.")
	if slices.ContainsFunc(hooks, func(h ua.Hook) bool { return h.Void }) {
		c.Notef("Your webhooks are void; `ums hook ls` lists them, and `ums hook add` gives each that you still need a new URL.")
	}
	c.Notef("Your app passwords are void; restart `ums bridge`, and make new ones with `ums password add`.")
	return nil
}
