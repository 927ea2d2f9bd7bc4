package service

import (
	"errors"
	"os"
	"runtime/pprof"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/founding"
	"example.org/ums/cmd/umsd/internal/server"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/ta/datadir"
)

// Commands has the one method that returns it.
type Commands struct{ *server.Server }

// Serve returns `umsd serve`.
func (s Commands) Serve() *cobra.Command {
	var flags settings.Overrides
	var create bool
	var profile string
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Runs the server until SIGTERM or Ctrl-C, and prints a line that starts with "ready" once it is
listening, with every address. Flags override umsd.toml. An empty data directory is an error, since
it may be a disk that is not mounted, unless --init is given.

On SIGHUP it reads umsd.toml again, and logs what has changed and what needs a restart. On SIGTERM
it lets mail that is about to be confirmed finish, and ends within 30 seconds; a second signal
ends it at once.

Users may write to the internet once there is an --mx or a --smarthost. Off loopback, a password
is taken only over TLS, with the certificate under [tls] or else a self-signed one.`,
		Example: `  umsd serve
  umsd serve --web :443 --mx :25 --smtps :465 --imaps :993
  umsd serve --metrics 127.0.0.1:9642
  umsd serve --parent hub.example --parent spare.example
  umsd serve --parent hub.example --offer-mirror 20GiB
  umsd serve --init --domain example.org`,
		Args: cli.Args(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			if create && datadir.CheckVacant(s.Dir()) == nil {
				if err := founding.Found(s.Server, flags.Founding); err != nil {
					return err
				}
				flags.Founding = settings.Founding{} // They are in the settings now.
			}
			flags.JSON = s.JSON
			return profiled(profile, func() error { return runService(command.Context(), s.Shell, s.Dir(), command.Root().Version, flags) })
		},
	}
	flags.AddFlags(command)
	command.Flags().BoolVar(&create, "init", false, "make the server first, if the directory has none")
	command.Flags().StringVar(&profile, "cpu-profile", "", "write where processor time went to this `file`, for go tool pprof")
	return command
}

// profiled runs some work, and writes its profile if it is given a path.
func profiled(path string, work func() error) error {
	if path == "" {
		return work()
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(file); err == nil {
		err = work()
		pprof.StopCPUProfile()
	}
	return errors.Join(err, file.Close())
}
