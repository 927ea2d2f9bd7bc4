package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/internal/migrate"
	"example.org/ums/cmd/umsd/internal/leavers"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/cluster"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/hosted"
	"example.org/ums/ua/steward"
)

func (s *server) disableCommand() *cobra.Command {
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

func (s *server) enableCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "enable NAME",
		Short:   "Let a disabled user in again",
		Long:    "Lets a disabled user in again, with the devices and passwords that they had.",
		Example: "  umsd user enable alice",
		Args:    cli.Args(1, 1), RunE: s.switchUser(false),
	}
}

func (s *server) switchUser(disabled bool) func(*cobra.Command, []string) error {
	return s.operate(func(ctx context.Context, agent wire.Caller, args []string) error {
		address, err := s.userAddress(args[0])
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
			leavers.WarnOfOwnTargets(ctx, s.Shell, agent, address.Name())
		}
		return cli.Print(s.Shell, struct {
			Address  keys.Address `json:"address"`
			Disabled bool         `json:"disabled"`
			Asked    int          `json:"asked_to_rotate"`
		}{address, disabled, asked}, done)
	})
}

func (s *server) removeUserCommand() *cobra.Command {
	var drop bool
	command := &cobra.Command{
		Use:   "rm NAME",
		Short: "Remove an account, and destroy its mail",
		Long: `Says what an account has, asks, and then destroys it. Without a terminal it needs --yes, and
otherwise only says. Mail that the user has delivered to others stays, and what they have in the
queue still goes. Mail to the name bounces from then on.

If it is interrupted, the server finishes it, and so does running it again.`,
		Example: "  umsd user rm alice\n  umsd user rm alice --yes && umsd address add alice --to bob",
		Args:    cli.Args(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			return s.removeUser(command.Context(), args[0], drop)
		},
	}
	command.Flags().BoolVar(&drop, "drop-queued", false, "give up the user's mail that is still on its way")
	return command
}

// removeUser leaves the store alone while it asks, or a server that starts could not have it.
func (s *server) removeUser(ctx context.Context, name string, drop bool) error {
	address, err := s.userAddress(name)
	if err != nil {
		return err
	}
	job := leavers.Removal{Shell: s.Shell, Removal: steward.Removal{Dir: s.dir(), Address: address, DropQueued: drop}}
	if err := s.withConsole(ctx, func(ctx context.Context, c ta.Console) error { return job.Appraise(ctx, c) }); err != nil {
		return err
	}
	if err := job.Confirm(); err != nil {
		return err
	}
	return s.withConsole(ctx, func(ctx context.Context, c ta.Console) error { return job.Run(ctx, c) })
}

func (s *server) handoverCommand() *cobra.Command {
	var to string
	command := &cobra.Command{
		Use:   "handover NAME --to OTHER",
		Short: "Give a hosted user's mail and targets to a colleague",
		Long: `Copies all of a hosted user's mail, with its folders and flags, to a colleague, under a folder
named for the user, and makes the colleague the owner of the user's targets. It takes the
organisation's recovery phrase on standard input, and works on a disabled account. Run again, it
adds only what is missing.`,
		Example: "  umsd user handover alice --to bob < phrase.txt",
		Args:    cli.Args(1, 1),
		RunE:    func(command *cobra.Command, args []string) error { return s.handOver(command.Context(), args[0], to) },
	}
	command.Flags().StringVar(&to, "to", "", "the `user` who gets it all, hosted or not")
	return command
}

func (s *server) handOver(ctx context.Context, name, to string) error {
	if to == "" {
		return cli.Usagef("say who gets it, as in --to bob")
	}
	leaver, err := s.userAddress(name)
	if err != nil {
		return err
	}
	heir, err := s.userAddress(to)
	if err != nil {
		return err
	} else if heir == leaver {
		return cli.Usagef("--to takes another user than the one who leaves")
	}
	if err := s.withConsole(ctx, func(ctx context.Context, c ta.Console) error { return mayInherit(ctx, c, heir) }); err != nil {
		return err
	}
	return s.withAccount(ctx, leaver.Name(), func(ctx context.Context, _ ta.Console, account *hosted.Account) error {
		watcher := migrate.Watch(s.Shell)
		if err := cluster.CheckFilled(s.dir()); err != nil {
			return err
		}
		done, err := account.HandOver(ctx, hosted.Handover{Dir: s.dir(), To: heir.Name(), Progress: watcher.Progress, Failed: func(name string, why error) {
			watcher.Note(fmt.Sprintf("left out %s: %v", name, why))
		}})
		if watcher.End(); errors.Is(err, wire.Full) {
			return fmt.Errorf("%w; raise it with `umsd user quota %s SIZE`, and run this again", err, heir.Name())
		} else if err != nil {
			return fmt.Errorf("%w; run this again to go on", err)
		}
		return leavers.ShowHandover(s.Shell, leaver, heir, done)
	})
}

// mayInherit refuses an heir who could not read what they were given.
func mayInherit(ctx context.Context, agent wire.Caller, heir keys.Address) error {
	accounts, err := pages(ctx, agent, wire.Users, func(a wire.Account) keys.Name { return a.Name })
	if err != nil {
		return err
	}
	at := slices.IndexFunc(accounts, func(a wire.Account) bool { return a.Name == heir.Name() })
	if at < 0 {
		return fmt.Errorf("there is no user %s; `umsd user ls` lists them", heir.Name())
	} else if state := steward.StateOf(accounts[at]); state != steward.Active {
		return fmt.Errorf("%s cannot take anything over, since the account's state is %q; choose another user", heir, state)
	}
	return nil
}
