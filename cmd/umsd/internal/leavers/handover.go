package leavers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/internal/migrate"
	"example.org/ums/cmd/umsd/internal/server"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/cluster"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/hosted"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/steward"
)

// Handover returns `umsd user handover`.
func (s Commands) Handover() *cobra.Command {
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

func (s Commands) handOver(ctx context.Context, name, to string) error {
	if to == "" {
		return cli.Usagef("say who gets it, as in --to bob")
	}
	leaver, err := s.UserAddress(name)
	if err != nil {
		return err
	}
	heir, err := s.UserAddress(to)
	if err != nil {
		return err
	} else if heir == leaver {
		return cli.Usagef("--to takes another user than the one who leaves")
	}
	if err := s.WithConsole(ctx, func(ctx context.Context, c ta.Console) error { return mayInherit(ctx, c, heir) }); err != nil {
		return err
	}
	return s.WithAccount(ctx, leaver.Name(), func(ctx context.Context, _ ta.Console, account *hosted.Account) error {
		watcher := migrate.Watch(s.Shell)
		if err := cluster.CheckFilled(s.Dir()); err != nil {
			return err
		}
		done, err := account.HandOver(ctx, hosted.Handover{Dir: s.Dir(), To: heir.Name(), Progress: watcher.Progress, Failed: func(name string, why error) {
			watcher.Note(fmt.Sprintf("left out %s: %v", name, why))
		}})
		if watcher.End(); errors.Is(err, wire.Full) {
			return fmt.Errorf("%w; raise it with `umsd user quota %s SIZE`, and run this again", err, heir.Name())
		} else if err != nil {
			return fmt.Errorf("%w; run this again to go on", err)
		}
		return s.showHandover(leaver, heir, done)
	})
}

// mayInherit refuses an heir who could not read what they were given.
func mayInherit(ctx context.Context, agent wire.Caller, heir keys.Address) error {
	accounts, err := server.Pages(ctx, agent, wire.Users, func(a wire.Account) keys.Name { return a.Name })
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

// showHandover prints what a handover has come to, and fails if it left anything out.
func (s Commands) showHandover(leaver, heir keys.Address, done hosted.Handed) error {
	lines := []string{fmt.Sprintf("copied %s to the folder %s of %s; %d were there already", cli.Count(done.Imported, "message"), leaver.Name(), heir, done.Present)}
	for _, name := range done.Targets {
		lines = append(lines, fmt.Sprintf("%s now owns %s", heir, name))
	}
	err := cli.Print(s.Shell, struct {
		From keys.Address `json:"from"`
		To   keys.Address `json:"to"`
		intake.Totals
		Targets []string `json:"targets"`
	}{leaver, heir, done.Totals, append([]string{}, done.Targets...)}, lines...)
	if err == nil && done.Failed > 0 {
		return fmt.Errorf("%s could not be handed over, and would go with the account; mend the cause, and run this again", cli.Count(done.Failed, "thing"))
	}
	s.Notef("Mail to %s still goes to that account. To send it to %s instead: umsd user rm %s && umsd address add %[3]s --to %[2]s", leaver, heir.Name(), leaver.Name())
	return err
}
