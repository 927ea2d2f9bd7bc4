package upkeep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ta"
	"example.org/ums/ta/backup"
	"example.org/ums/ta/cluster"
	"example.org/ums/ta/datadir"
	"example.org/ums/ua/hosted"
)

// Backup returns `umsd backup`.
func (s Commands) Backup() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Write all that the server needs to one sealed file",
		Long: `Writes the store as it is at one moment, with its large bodies, the keys, the settings and the files
that they name, to FILE or, with "-", to standard output. Mail goes on meanwhile. FILE is replaced
only once the new backup is whole.

Writing a backup needs no phrase. Reading one needs the organisation's recovery phrase, and nothing
else: see "umsd restore".`,
		Example: `  umsd backup /mnt/backups/ums-$(date +%F)
  umsd backup - | ssh vault "cat > ums-$(date +%F)"`,
		Args: cli.Args(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			return s.backUp(command.Context(), args[0], s.WithConsole)
		},
	}
}

func (s Commands) backUp(ctx context.Context, name string, withConsole func(context.Context, func(context.Context, ta.Console) error) error) error {
	dir := s.Dir()
	settings, err := s.Settings()
	if err != nil {
		return err
	}
	if err := cluster.CheckFilled(dir); err != nil {
		return err
	}
	flawed := false
	job := backup.Job{Dir: dir, Named: settings.Named(dir), Warn: func(err error) {
		flawed = flawed || errors.Is(err, backup.ErrFlawed)
		s.Warn(err)
	}}
	job.Domain, job.Taken = settings.Domain.Name(), time.Now().UTC().Truncate(time.Second)
	if job.Keys, err = datadir.BackupKeys(dir); err != nil {
		return err
	}
	if job.Waiting, err = hosted.Waiting(dir); err != nil {
		return err
	}
	out, err := openOutput(name, s.Out)
	if err != nil {
		return err
	}
	defer out.discard()
	out.spare(dir, cmp.Or(int64(settings.Headroom), ta.DefaultHeadroom))
	err = withConsole(ctx, func(ctx context.Context, console ta.Console) error {
		job.Agent = console
		return backup.Write(ctx, out, job)
	})
	if err == nil && flawed {
		err = out.keepEarlier(s.Notef)
	}
	if err == nil {
		err = out.finish()
	}
	if err != nil {
		return cli.Advise(err, "No backup was made.")
	}
	if err := backup.Record(dir, job.Taken); err != nil {
		s.Warn(fmt.Errorf("the backup is whole, but its time could not be noted: %w", err))
	}
	line := fmt.Sprintf("backed up %s as of %s: %s", job.Domain, cli.Time(job.Taken), cli.Bytes(out.size))
	if out.isStdout {
		s.Notef("%s", line)
	} else {
		err = cli.Print(s.Shell, result{Domain: job.Domain, Taken: job.Taken, Size: out.size}, line)
	}
	if err == nil && flawed {
		err = fmt.Errorf("the backup was made, and has the server's damage; %w", backup.ErrFlawed)
	}
	return err
}
