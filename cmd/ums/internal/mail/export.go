package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/internal/migrate"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/ua"
	"example.org/ums/ua/archive"
)

// Export returns `ums export`.
func (c Commands) Export() *cobra.Command {
	var format string
	var folders []string
	var options archive.ExportOptions
	command := &cobra.Command{
		Use:         "export DIR",
		Annotations: client.Surveys,
		Short:       "Write your mail to a Maildir or to mbox files",
		Long: `Writes your mail, unsealed, with its folders, flags and dates, for any mail program or ` + "`ums import`" + `
to read. DIR must be new or empty, or have an earlier export, which is then brought up to date.
Mail that you have deleted since stays there.`,
		Example: "  ums export ~/mail-backup\n  ums export taxes --format mbox --folder taxes",
		Args:    cli.Args(1, 1),
		PreRunE: func(*cobra.Command, []string) error {
			c.Barred = true
			if options.Format = archive.Format(format); format != "" && options.Format != archive.Maildir && options.Format != archive.Mbox {
				return cli.Usagef("--format is maildir or mbox, not %q", format)
			}
			for _, name := range folders {
				folder, err := ua.ParseFolder(name)
				if err != nil {
					return cli.Usagef("--folder: %w", err)
				}
				options.Folders = append(options.Folders, folder)
			}
			return nil
		},
		RunE: c.Listing(func(ctx context.Context, args []string) error { return c.export(ctx, args[0], options) }),
	}
	command.Flags().StringVar(&format, "format", "", "write `maildir` or mbox (default: as before in DIR, or else maildir)")
	command.Flags().StringArrayVar(&folders, "folder", nil, "export only the folder `NAME`, and those below it; may be repeated")
	return command
}

func (c Commands) export(ctx context.Context, dir string, options archive.ExportOptions) error {
	watcher := migrate.Watch(c.Shell)
	options.Watcher, options.Failed = watcher, watcher.Failed
	totals, err := archive.Export(ctx, c.Agent, dir, options)
	if watcher.End(); err != nil && totals == (archive.Exported{}) {
		return err
	}
	line := fmt.Sprintf("%s exported, %d already there (%d with new flags), %d failed",
		cli.Count(totals.Exported, "message"), totals.Present, totals.Updated, totals.Failed)
	switch err = cmp.Or(err, cli.Print(c.Shell, totals, line)); {
	case err != nil:
		return cli.Advise(err, "repeat the command: it goes on where it stopped")
	case totals.Failed > 0:
		return errors.New("not everything was exported; see what is named above")
	}
	return nil
}
