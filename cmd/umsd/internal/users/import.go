package users

import (
	"context"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/internal/migrate"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/office"
)

func (s Commands) importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import NAME PATH...",
		Short: "Bring in a user's mail from files or an IMAP server",
		Long: "Brings mail into the folders of a user who is hosted or has joined. It is sealed to them as it is\n" +
			"read, which takes neither their password nor a recovery phrase.\n\n" + migrate.Sources,
		Example: "  umsd user import alice /home/alice/Maildir\n  umsd user import alice imaps://alice@old.example.org",
		Args:    cli.Args(2, -1),
	}
	job := migrate.NewImport(s.Shell, command.Flags(), "raise the quota with `umsd user quota`")
	command.RunE = s.Operate(func(ctx context.Context, agent wire.Caller, args []string) error {
		name, err := s.UserName(args[0])
		if err != nil {
			return err
		}
		post, err := office.Open(ctx, agent, s.Dir())
		if err != nil {
			return err
		}
		importer, err := post.Importer(ctx, name)
		if err != nil {
			return err
		}
		return job.Run(ctx, importer, args[1:])
	})
	return command
}
