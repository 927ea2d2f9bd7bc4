package upkeep

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ta/cluster/member"
	"example.org/ums/ta/store"
)

// Compact returns `umsd compact`.
func (s Commands) Compact() *cobra.Command {
	return &cobra.Command{
		Use:   "compact",
		Short: "Give the store's free pages back to the disk",
		Long: `The store reuses the room of deleted mail, and its file never shrinks by itself. This copies what is
in use to a new file, which then takes the place of the old. The server must be stopped, and the
disk must have room for the copy. It is safe to interrupt at any point.`,
		Example: "  umsd compact",
		Args:    cli.Args(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			if _, err := s.Settings(); err != nil {
				return err
			}
			// A node lets go of its store for a moment whenever the lead changes.
			if member.IsNode(s.Dir()) {
				lock, err := member.Lock(s.Dir())
				if errors.Is(err, member.ErrInUse) {
					return errors.New("this node is running; stop it, compact, and start it again, one node at a time so that the others keep serving")
				} else if err != nil {
					return err
				}
				defer lock.Close()
			}
			sizes, err := store.Compact(command.Context(), s.Dir())
			if errors.Is(err, store.ErrInUse) {
				return fmt.Errorf("%w; stop the server, compact, and start it again", err)
			} else if err != nil {
				return err
			}
			return cli.Print(s.Shell, sizes, fmt.Sprintf("%s was %s, and is now %s", store.File, cli.Bytes(sizes.Before), cli.Bytes(sizes.After)))
		},
	}
}
