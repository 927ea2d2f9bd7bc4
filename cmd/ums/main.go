// Command ums is the user agent on the command line.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

func main() {
	os.Args = asInvoked(os.Args)
	os.Exit(cli.Main(commands))
}

// client is what the commands share.
type client struct {
	*cli.Shell
	profileFlag string
	// agent is set while a command made by withAgent runs.
	agent *ua.Agent
	// offline is set once the server has been found out of reach, so that one
	// command neither waits nor warns twice.
	offline bool
	// barred is set by a command that draws a progress bar of its own.
	barred bool
}

func commands(shell *cli.Shell) *cobra.Command {
	c := &client{Shell: shell}
	root := &cobra.Command{
		Use:   "ums",
		Short: "Sealed mail, from the command line",
		Long: `ums sends and reads mail that no server can read.

TO is an address, the name of one of your targets, or an invite. ID is any unique start of a
message's id. A "-" in place of a link reads it from standard input. Results go to standard
output, and progress to standard error. It exits 0 when done, 1 on failure and 2 on wrong usage.
A keyring's passphrase is asked for, or taken from $UMS_PASSPHRASE.`,
		Example: `  ums join ums-join-...
  ums send bob@b.example -s Lunch -m "Noon?" -a menu.pdf
  ums ls
  ums read 3fq2`,
	}
	root.PersistentFlags().StringVar(&c.profileFlag, "profile", "", "the `directory` of this device's keys and mail (default $UMS_PROFILE, or ums in your configuration directory)")
	section := func(title string, members ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, member := range members {
			member.GroupID = title
		}
		root.AddCommand(members...)
	}
	cobra.EnableCommandSorting = false
	section("Your account", c.joinCommand(), c.recoverCommand(), c.deviceCommand(), c.accountCommand(), c.passphraseCommand())
	section("Sending", c.sendCommand(), c.replyCommand(), c.forwardCommand(), c.outboxCommand(), c.syncCommand())
	section("Reading", c.lsCommand(), c.searchCommand(), c.readCommand(), c.tailCommand(), c.foldersCommand(), c.mvCommand(), c.flagCommand(), c.rmCommand(), c.retractCommand())
	section("People and targets", c.contactCommand(), c.newCommand(), c.inviteCommand(), c.acceptCommand(), c.targetsCommand(), c.infoCommand(), c.setCommand(), c.leaveCommand(), c.closeCommand(), c.destroyCommand())
	section("Members", c.kickCommand(), c.rotateCommand(), c.transferCommand())
	section("Digests and presence", c.followCommand(), c.unfollowCommand(), c.whoCommand(), c.presenceCommand())
	section("Other mail programs", c.bridgeCommand(), c.passwordCommand(), c.sendmailCommand())
	section("Moving in and out", c.importCommand(), c.exportCommand())
	return root
}

func (c *client) profile() (string, error) {
	if dir := cmp.Or(c.profileFlag, os.Getenv("UMS_PROFILE")); dir != "" {
		return dir, nil
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("%w; name a directory with --profile", err)
	}
	return filepath.Join(config, "ums"), nil
}

func (c *client) options() ua.Options {
	return ua.Options{Passphrase: c.askPassphrase, Progress: c.progress(), Warn: c.Warn}
}

// action is the body of a command.
type action func(ctx context.Context, args []string) error

// withAgent opens the profile for the length of a command.
func (c *client) withAgent(run action) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		dir, err := c.profile()
		if err != nil {
			return err
		}
		if c.agent, err = ua.Open(dir, c.options()); err != nil {
			return err
		}
		defer c.agent.Close()
		err = run(command.Context(), args)
		if errors.Is(err, ua.ErrOffline) {
			return fmt.Errorf("%w; check the network, and try again", err)
		}
		return err
	}
}

// synced is withAgent for a command that should see the latest, and can do without.
func (c *client) synced(run action) func(*cobra.Command, []string) error {
	return c.withAgent(func(ctx context.Context, args []string) error {
		if err := c.tolerate(ctx, c.agent.Sync, "using what this device has"); err != nil {
			return err
		}
		return run(ctx, args)
	})
}

// listing is synced for a command that changes nothing. A device that its server
// refuses still shows what it has, which may be the only copy, and then fails.
func (c *client) listing(run action) func(*cobra.Command, []string) error {
	return c.withAgent(func(ctx context.Context, args []string) error {
		err := c.tolerate(ctx, c.agent.Sync, "using what this device has")
		if err != nil && !errors.Is(err, wire.Denied) {
			return err
		}
		return errors.Join(run(ctx, args), err)
	})
}

// share passes a change on to the user's other devices, now or else later.
func (c *client) share(ctx context.Context) error {
	return c.tolerate(ctx, c.agent.Flush, "the change is saved here, and goes out with the next sync")
}

// tolerate turns the server's failures into a warning, short of its refusing
// this device.
func (c *client) tolerate(ctx context.Context, talk func(context.Context) error, instead string) error {
	if c.offline {
		return nil
	}
	err := talk(ctx)
	if err == nil || ctx.Err() != nil || errors.Is(err, wire.Denied) {
		return err
	}
	if c.offline = errors.Is(err, ua.ErrOffline); c.offline {
		err = fmt.Errorf("offline: %w", err)
	}
	c.Warn(fmt.Errorf("%w; %s", err, instead))
	return nil
}

// find returns the messages that prefixes name, after a sync if one is not here.
func (c *client) find(ctx context.Context, prefixes ...string) ([]tism.ID, error) {
	var ids []tism.ID
	for _, prefix := range prefixes {
		id, err := c.agent.Find(prefix)
		if errors.Is(err, wire.NotFound) {
			if err = c.tolerate(ctx, c.agent.Sync, "using what this device has"); err == nil {
				id, err = c.agent.Find(prefix)
			}
		}
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// short returns as much of an ID as a person needs.
func short(id fmt.Stringer) string { return id.String()[:10] }
