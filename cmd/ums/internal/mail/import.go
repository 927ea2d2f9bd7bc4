package mail

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/internal/migrate"
)

// Import returns `ums import`.
func (c Commands) Import() *cobra.Command {
	command := &cobra.Command{
		Use:   "import PATH...",
		Short: "Bring in mail from files or an IMAP server",
		Long:  "Brings mail into your folders, sealed on this device.\n\n" + migrate.Sources,
		Example: `  ums import ~/Maildir
  ums import takeout.mbox --into gmail
  ums import imaps://alice@mail.example.org`,
		Args: cli.Args(1, -1),
	}
	job := migrate.NewImport(c.Shell, command.Flags(), "delete some mail or ask your administrator for a larger quota")
	command.RunE = c.WithAgent(func(ctx context.Context, sources []string) error {
		importer, err := c.Agent.Importer()
		if err != nil {
			return err
		}
		if err := c.Agent.Sync(ctx); err != nil {
			return err
		}
		err = job.Run(ctx, importer, sources)
		if imported := importer.Totals().Imported; imported >= 10_000 && ctx.Err() == nil {
			c.Notef("filing %s on this device", cli.Count(imported, "message"))
		}
		return cmp.Or(err, c.Tolerate(ctx, c.Agent.Sync, "the server has the mail, and the next sync brings it here"))
	})
	return command
}
