package demo

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/server"
)

// Commands has the one method that returns it.
type Commands struct{ *server.Server }

// Demo returns `umsd demo`.
func (s Commands) Demo() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Run two organisations on this machine, and join in",
		Long: `Runs the servers of a.example and b.example on loopback, in a temporary folder that it deletes
when stopped. Alice writes to Bob, he answers, and you are given an account with mail, a room, a group
and a blog in it. One link opens that in a browser, and another the operator's view.
It asks no DNS and reaches nothing beyond this machine.`,
		Example: "  umsd demo",
		Args:    cli.Args(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			dir, err := os.MkdirTemp("", "ums-demo-")
			if err != nil {
				return err
			}
			d := &stage{Shell: s.Shell, root: dir}
			if err = d.run(command.Context()); command.Context().Err() != nil {
				err = nil
			}
			return errors.Join(err, d.close(), os.RemoveAll(dir))
		},
	}
}
