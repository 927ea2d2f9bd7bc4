package account

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// enrolling has the flags that join and recover share.
type enrolling struct {
	name string
	lock bool
}

func (e *enrolling) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&e.name, "name", "", "what to call this device (default: the host's `name`)")
	command.Flags().BoolVar(&e.lock, "passphrase", false, "ask for a passphrase to lock the keyring with")
}

func (c Commands) enrolOptions(e enrolling) ua.Options {
	options := c.Options()
	options.DeviceName = e.name
	options.Passphrase = func() (string, error) { return c.NewPassphrase(client.PassphraseVariable, e.lock) }
	return options
}

type joinResult struct {
	Address  keys.Address `json:"address"`
	Device   string       `json:"device"`
	Recovery string       `json:"recovery,omitempty"`
}

// Join returns `ums join`.
func (c Commands) Join() *cobra.Command {
	var e enrolling
	command := &cobra.Command{
		Use:   "join LINK",
		Short: "Enrol this device by a join link",
		Long: "Enrols this device by a link from `umsd user add` or `ums device add`. For a new account it shows\n" +
			"the recovery phrase, once: with that alone you get your mail back, and nobody can without it.",
		Example: "  ums join ums-join-...\n  ums join - --name laptop < link.txt",
		Args:    cli.Args(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			dir, link, err := profileAndLink(c, args[0], wire.ParseJoinLink)
			if err != nil {
				return err
			}
			options := c.enrolOptions(e)
			options.Founded = c.showPhrase
			agent, phrase, err := ua.Join(command.Context(), dir, link, options)
			if err != nil {
				return err
			}
			defer agent.Close()
			if phrase != nil {
				return nil
			}
			return c.welcome(command.Context(), agent)
		},
	}
	e.addFlags(command)
	return command
}

func (c Commands) showPhrase(agent *ua.Agent, phrase keys.Phrase) error {
	c.Notef("You are %s.", agent.Address())
	c.Notef("Write down this recovery phrase, and keep it away from this device. It is not")
	c.Notef("shown again, and if you lose your devices nothing else opens your mail.")
	return cli.Print(c.Shell, joinResult{agent.Address(), agent.DeviceName(), phrase.Words()}, c.Fit(phrase.Words())...)
}

func profileAndLink[L any](c Commands, arg string, parse func(string) (L, error)) (dir string, link L, err error) {
	text, err := c.Link(arg)
	if err != nil {
		return "", link, err
	}
	if link, err = parse(text); err == nil {
		dir, err = c.Profile()
	}
	return dir, link, err
}

// welcome brings a further device up to date.
func (c Commands) welcome(ctx context.Context, agent *ua.Agent) error {
	line := fmt.Sprintf("%s is now a device of %s", agent.DeviceName(), agent.Address())
	if err := cli.Print(c.Shell, joinResult{Address: agent.Address(), Device: agent.DeviceName()}, line); err != nil {
		return err
	}
	return c.Tolerate(ctx, agent.Sync, "run `ums sync` to fetch your mail")
}

// Recover returns `ums recover`.
func (c Commands) Recover() *cobra.Command {
	var e enrolling
	var user string
	command := &cobra.Command{
		Use:   "recover PEER-LINK --user NAME",
		Short: "Enrol this device by your recovery phrase",
		Long: "Enrols this device by your recovery phrase, which it reads from standard input, and fetches your\n" +
			"mail, contacts and flags. Your operator gets the peer link from `umsd link`. Devices that you\n" +
			"have lost stay enrolled until you `ums device revoke` them.",
		Example: "  ums recover ums-peer-... --user alice",
		Args:    cli.Args(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if user == "" {
				return cli.Usagef("say whose account to recover, as in --user alice")
			}
			link, phrase, err := c.readRecovery(args[0])
			if err != nil {
				return err
			}
			name, err := keys.ParseName(strings.TrimSuffix(strings.ToLower(user), "@"+string(link.Domain)))
			if err != nil {
				return cli.Usagef("--user: %w", err)
			}
			dir, err := c.Profile()
			if err != nil {
				return err
			}
			agent, err := ua.Recover(command.Context(), dir, link, name, phrase, c.enrolOptions(e))
			if err != nil {
				return err
			}
			defer agent.Close()
			return c.welcome(command.Context(), agent)
		},
	}
	command.Flags().StringVar(&user, "user", "", "your user `name`, or address")
	e.addFlags(command)
	return command
}

// readRecovery reads the phrase and, where arg is "-", the link on the line
// before it.
func (c Commands) readRecovery(arg string) (link wire.PeerLink, phrase keys.Phrase, err error) {
	text, err := c.Link(arg)
	words := ""
	if !c.Interactive() && arg == "-" {
		text, words, _ = strings.Cut(strings.TrimSpace(text), "\n")
	}
	if err == nil {
		link, err = wire.ParsePeerLink(text)
	}
	if err == nil && words == "" {
		phrase, err = c.readPhrase()
	} else if err == nil {
		phrase, err = keys.ParsePhrase(words)
	}
	return link, phrase, err
}
