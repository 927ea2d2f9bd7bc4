package users

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/hosted"
)

type passwordResult struct {
	Address  keys.Address `json:"address"`
	Label    string       `json:"label"`
	Password string       `json:"password,omitempty"`
	Created  time.Time    `json:"created,omitzero"`
}

func (s Commands) addHosted(ctx context.Context, agent wire.Caller, address keys.Address, quota int64) error {
	password, err := hosted.Add(ctx, agent, s.Dir(), wire.AddUserRequest{Name: address.Name(), Quota: quota})
	if err != nil {
		return err
	}
	return s.showPassword(address, hosted.FirstLabel, password)
}

func (s Commands) showPassword(address keys.Address, label string, password keys.Password) error {
	s.Notef("%s logs in with this app password, which is not shown again:", address)
	return cli.Print(s.Shell, passwordResult{Address: address, Label: label, Password: string(password)}, string(password))
}

func (s Commands) passwordCommand() *cobra.Command {
	var label, remove string
	var list bool
	command := &cobra.Command{
		Use:   "password NAME",
		Short: "Give a hosted user a new app password",
		Long: `Prints a new app password for a hosted user. It takes the organisation's recovery phrase on standard
input, since nothing on the server opens the account. The password replaces the one with its label,
so without --label this resets the one that "user add" printed, and another label adds one.
Clients that use a replaced or removed password are disconnected. --list and --remove need no phrase.`,
		Example: `  umsd user password alice
  umsd user password alice --label phone < phrase.txt
  umsd user password alice --list
  umsd user password alice --remove phone`,
		Args: cli.Args(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("label") && (list || remove != "") || list && remove != "" {
				return cli.Usagef("give only one of --label, --list and --remove")
			}
			address, err := s.UserAddress(args[0])
			switch {
			case err != nil:
				return err
			case list:
				return s.WithConsole(command.Context(), func(ctx context.Context, c ta.Console) error { return s.listPasswords(ctx, c, address) })
			case command.Flags().Changed("remove"):
				return s.WithConsole(command.Context(), func(ctx context.Context, c ta.Console) error { return s.removePassword(ctx, c, address, remove) })
			}
			return s.WithAccount(command.Context(), address.Name(), func(ctx context.Context, _ ta.Console, account *hosted.Account) error {
				password, err := account.NewPassword(ctx, label)
				if err != nil {
					return err
				}
				return s.showPassword(address, label, password)
			})
		},
	}
	command.Flags().StringVar(&label, "label", hosted.FirstLabel, "what the password is for, such as phone")
	command.Flags().BoolVar(&list, "list", false, "list the user's passwords")
	command.Flags().StringVar(&remove, "remove", "", "remove the password with this `label`")
	return command
}

func (s Commands) listPasswords(ctx context.Context, agent wire.Caller, address keys.Address) error {
	vault, err := wire.Hosted.Call(ctx, agent, address.Name())
	if err != nil {
		return err
	}
	var results []passwordResult
	for _, p := range vault.Passwords {
		results = append(results, passwordResult{Address: address, Label: p.Label, Created: p.Created.Std()})
	}
	s.NoteIfNone(len(results), "%s has no password; `umsd user password %s` makes one.", address, address.Name())
	return cli.Table(s.Shell, results, "LABEL CREATED", func(p passwordResult) []string { return []string{p.Label, cli.Time(p.Created)} })
}

func (s Commands) removePassword(ctx context.Context, agent wire.Caller, address keys.Address, label string) error {
	if _, err := wire.RemovePassword.Call(ctx, agent, wire.PasswordRequest{Name: address.Name(), Password: wire.Password{Label: label}}); err != nil {
		return err
	}
	return cli.Print(s.Shell, passwordResult{Address: address, Label: label}, fmt.Sprintf("removed the password %q of %s", label, address))
}

func (s Commands) unsealCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "unseal NAME ADDRESS",
		Short: "Let a hosted user write unsealed to someone who has left ums",
		Long: `Mail to someone who was once reached sealed never falls back to internet mail, since an attacker
could cause that. If they have really left ums, this lifts the rule for one hosted user and one
address, until ums reaches it again. It takes the organisation's recovery phrase on standard input,
and reads through the account, which takes a while for a large one.`,
		Example: "  umsd user unseal alice bob@b.example",
		Args:    cli.Args(2, 2),
		RunE: s.onContact(func(_ context.Context, user *ua.Agent, other keys.Address) (string, error) {
			return fmt.Sprintf("mail from %s to %s may now go as internet mail", user.Address(), other), user.Unseal(other)
		}),
	}
}

func (s Commands) trustCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "trust NAME ADDRESS",
		Short: "Accept, for a hosted user, that someone's key has changed",
		Long: `Mail to someone whose key has changed is refused, since that is also what an impostor would show.
Once they have confirmed it by another way, this pins their new key for one hosted user. Like
unseal, it takes the organisation's recovery phrase on standard input.`,
		Example: "  umsd user trust alice bob@b.example",
		Args:    cli.Args(2, 2),
		RunE: s.onContact(func(ctx context.Context, user *ua.Agent, other keys.Address) (string, error) {
			root, err := user.Trust(ctx, other)
			return fmt.Sprintf("pinned %s for %s", root.Fingerprint(), other), err
		}),
	}
}

// onContact makes a command that changes what a hosted user knows of someone, and says what.
func (s Commands) onContact(change func(context.Context, *ua.Agent, keys.Address) (string, error)) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		user, err := s.UserAddress(args[0])
		if err != nil {
			return err
		}
		other, err := keys.ParseAddress(args[1])
		if err != nil {
			return err
		}
		return s.WithAccount(command.Context(), user.Name(), func(ctx context.Context, console ta.Console, account *hosted.Account) error {
			var done string
			err := account.Act(ctx, s.Dir(), console.Dial, func(agent *ua.Agent) (err error) {
				done, err = change(ctx, agent, other)
				return err
			})
			if err != nil {
				return err
			}
			return cli.Print(s.Shell, struct {
				Address keys.Address `json:"address"`
				Contact keys.Address `json:"contact"`
			}{user, other}, done)
		})
	}
}
