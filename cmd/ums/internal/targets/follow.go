package targets

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ua"
)

// Follow returns `ums follow`.
func (c Commands) Follow() *cobra.Command {
	return &cobra.Command{
		Use:   "follow DIGEST [SOURCE]",
		Short: "Have a digest take every post of another target",
		Long: `Has a digest of yours take the posts of a target that you read, the earlier ones too, and lists
what it follows. Each post is passed on once, with its author's signature, whenever one of your
devices syncs or runs a bridge. One that is retracted or removed at its source goes from the digest
too. Digests may follow each other.

All of the digest's readers get the posts. So unless the source is public, this asks first, or
without a terminal needs --yes.`,
		Example: "  ums follow best town-hall\n  ums follow best",
		Args:    cli.Args(1, 2),
		RunE: c.Synced(func(ctx context.Context, args []string) error {
			if len(args) > 1 {
				if err := c.follow(ctx, args[0], args[1]); err != nil {
					return err
				}
			}
			return c.printSources(args[0])
		}),
	}
}

func (c Commands) follow(ctx context.Context, digest, source string) error {
	err := c.Agent.Follow(digest, source, false)
	if errors.Is(err, ua.ErrNewReaders) {
		if err = c.Confirm(fmt.Sprintf("show every post of %q, which is not public, to whoever reads %q", source, digest)); err == nil {
			err = c.Agent.Follow(digest, source, true)
		}
	}
	if err != nil {
		return err
	}
	return c.Tolerate(ctx, c.Agent.Sync, "the change is saved here, and takes effect with the next sync")
}

// Unfollow returns `ums unfollow`.
func (c Commands) Unfollow() *cobra.Command {
	return &cobra.Command{
		Use:     "unfollow DIGEST SOURCE",
		Short:   "Stop a digest from taking a target's posts",
		Long:    "Stops a digest from taking a target's posts, and lists what it still follows. Those that it has\ntaken stay, until they are retracted or removed at their source.",
		Example: "  ums unfollow best town-hall",
		Args:    cli.Args(2, 2),
		RunE: c.Synced(func(ctx context.Context, args []string) error {
			if err := c.Agent.Unfollow(args[0], args[1]); err != nil {
				return err
			}
			if err := c.Share(ctx); err != nil {
				return err
			}
			return c.printSources(args[0])
		}),
	}
}

func (c Commands) printSources(digest string) error {
	sources, err := c.Agent.Sources(digest)
	if err == nil && len(sources) == 0 && !c.JSON {
		c.Notef("%s follows nothing.", digest)
	}
	for i := 0; i < len(sources) && err == nil; i++ {
		err = cli.Print(c.Shell, showTarget(sources[i]), fmt.Sprintf("%s follows %s", digest, sources[i].Name))
	}
	return err
}
