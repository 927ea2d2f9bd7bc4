// Command umsd is the target agent: the server that an organisation runs.
package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/cockpit"
	"example.org/ums/cmd/umsd/internal/owner"
	"example.org/ums/ta"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/steward"
)

const defaultData = "/var/lib/ums"

func main() {
	tuneRuntime()
	os.Exit(cli.Main(commands))
}

// server is what the commands share.
type server struct {
	*cli.Shell
	dataFlag string
}

func commands(shell *cli.Shell) *cobra.Command {
	s := &server{Shell: shell}
	root := &cobra.Command{
		Use:   "umsd",
		Short: "The ums server, which stores and delivers mail that it cannot read",
		Long: `umsd is an organisation's ums server. It stores and delivers mail that it cannot read.

Results go to standard output, and logs to standard error. It exits 0 when done, 1 on failure
and 2 on wrong usage. The commands that manage a server work whether or not it is running.
Started by root, it becomes the user who owns the data directory, so that sudo leaves no file
there that the service cannot open.`,
		Example: `  umsd demo
  umsd --data /srv/ums init --domain example.org
  umsd --data /srv/ums serve`,
	}
	root.PersistentFlags().StringVar(&s.dataFlag, "data", "", "the data `directory` (default $UMSD_DATA, or "+defaultData+")")
	root.PersistentPreRunE = s.becomeOwner
	cobra.EnableCommandSorting = false
	root.AddCommand(s.initCommand(), s.serveCommand(), s.demoCommand(), s.linkCommand(), s.peerCommand(),
		s.userCommand(), s.addressCommand(), s.aliasCommand(), s.listCommand(), s.domainCommand(), s.dnsCommand(), s.statusCommand(), s.queueCommand(), s.traceCommand(), s.doctorCommand(), cockpit.Command(shell, s.operate), s.checkCommand())
	root.AddCommand(s.backupCommands()...)
	root.AddCommand(s.clusterCommand())
	return root
}

func (s *server) dir() string { return cmp.Or(s.dataFlag, os.Getenv("UMSD_DATA"), defaultData) }

// operate makes a command of what the operator asks of the agent.
func (s *server) operate(run func(ctx context.Context, agent wire.Caller, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		return s.withConsole(command.Context(), func(ctx context.Context, console ta.Console) error { return run(ctx, console, args) })
	}
}

// withConsole reaches the agent for as long as run takes.
func (s *server) withConsole(ctx context.Context, run func(context.Context, ta.Console) error) error {
	settings, err := s.ownSettings()
	if err != nil {
		return err
	}
	config, err := settings.agent(s.dir())
	if err != nil {
		return err
	}
	config.Log = s.Logger(slog.LevelError)
	return owner.Unprivileged(func() error {
		console, err := ta.OpenConsole(ctx, config)
		if err != nil {
			return err
		}
		return errors.Join(run(ctx, console), console.Close())
	})
}

// pages gathers a listing that comes in pages, each after the last of the one before.
func pages[P, T any](ctx context.Context, agent wire.Caller, op wire.Op[P, []T], place func(T) P) ([]T, error) {
	var all []T
	err := steward.Visit(ctx, agent, op, func(thing T) P {
		all = append(all, thing)
		return place(thing)
	})
	return all, err
}
