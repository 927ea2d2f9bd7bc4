package mail

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// showChanged passes a change on, and prints the messages as they now are.
func (c Commands) showChanged(ctx context.Context, ids []tism.ID) error {
	for _, id := range ids {
		m, err := c.Agent.Message(id)
		if err == nil {
			err = c.printMessage(m, true)
		}
		if err != nil {
			return err
		}
	}
	return c.Share(ctx)
}

// Mv returns `ums mv`.
func (c Commands) Mv() *cobra.Command {
	return &cobra.Command{
		Use:   "mv ID... FOLDER",
		Short: "Move messages to a folder",
		Long: `Moves messages to a folder, which it makes if need be. Moving one out of requests accepts its
sender, and brings their other messages to the inbox, and moving one out of a mailbox that
expires keeps it, unless it goes to refused, junk, spam or trash.`,
		Example: "  ums mv 3fq2 archive\n  ums mv 3fq2 inbox",
		Args:    cli.Args(2, -1),
		RunE: c.Synced(func(ctx context.Context, args []string) error {
			folder, err := ua.ParseFolder(args[len(args)-1])
			if err != nil {
				return err
			}
			ids, err := c.Find(ctx, args[:len(args)-1]...)
			if err != nil {
				return err
			}
			const likeID = 6
			if _, err := c.Agent.Find(string(folder)); err == nil && len(folder) >= likeID {
				return cli.Usagef("%s is the id of a message; give the folder last", folder)
			}
			if err := c.move(ctx, folder, ids); err != nil {
				return err
			}
			return c.showChanged(ctx, ids)
		}),
	}
}

// move fetches large messages if keeping them takes that.
func (c Commands) move(ctx context.Context, folder ua.Folder, ids []tism.ID) error {
	if err := c.Agent.Move(folder, ids...); !errors.Is(err, ua.ErrNotFetched) {
		return err
	}
	for _, id := range ids {
		if _, err := c.Agent.Body(ctx, id); err != nil {
			return fmt.Errorf("%s would expire with its mailbox, so it was not moved: %w", client.Short(id), err)
		}
	}
	return c.Agent.Move(folder, ids...)
}

// parseFlag also takes the standard flags without IMAP's backslash.
func parseFlag(text string) (ua.Flag, error) {
	if standard, err := ua.ParseFlag(`\` + text); err == nil {
		return standard, nil
	}
	return ua.ParseFlag(text)
}

// flagNames spells flags as the command line takes them.
func flagNames(flags []ua.Flag) []string {
	names := make([]string, len(flags))
	for i, flag := range flags {
		if names[i] = string(flag); !flag.IsKeyword() {
			names[i] = strings.ToLower(names[i][1:])
		}
	}
	slices.Sort(names)
	return names
}

// Flag returns `ums flag`.
func (c Commands) Flag() *cobra.Command {
	var remove bool
	command := &cobra.Command{
		Use:     "flag ID [FLAG]...",
		Short:   "Flag a message",
		Long:    "Puts flags on a message, or takes them off. A flag is flagged (the default), seen, answered, draft,\ndeleted, or a word of your own, which mail clients show as a keyword or tag.",
		Example: "  ums flag 3fq2\n  ums flag 3fq2 seen --clear\n  ums flag 3fq2 taxes",
		Args:    cli.Args(1, -1),
		RunE: c.Synced(func(ctx context.Context, args []string) error {
			ids, err := c.Find(ctx, args[0])
			if err != nil {
				return err
			}
			var flags []ua.Flag
			for _, text := range args[1:] {
				flag, err := parseFlag(text)
				if err != nil {
					return err
				}
				flags = append(flags, flag)
			}
			if len(flags) == 0 {
				flags = []ua.Flag{ua.Flagged}
			}
			for _, flag := range flags {
				if err := c.Agent.SetFlag(flag, !remove, ids...); err != nil {
					return err
				}
			}
			return c.showChanged(ctx, ids)
		}),
	}
	command.Flags().BoolVar(&remove, "clear", false, "take the flags off")
	return command
}

// Rm returns `ums rm`.
func (c Commands) Rm() *cobra.Command {
	var folder string
	command := &cobra.Command{
		Use:     "rm ID...",
		Short:   "Delete your copy of messages",
		Long:    "Deletes your copy of messages, from your server and all your devices, and frees their quota. It\nasks first, or without a terminal needs --yes.",
		Example: "  ums rm 3fq2\n  ums rm --folder refused --yes",
		RunE: c.Synced(func(ctx context.Context, args []string) error {
			if (folder == "") == (len(args) == 0) {
				return cli.Usagef("give the ids of the messages to delete, or else --folder")
			}
			ids, err := c.Find(ctx, args...)
			if err == nil && folder != "" {
				ids, err = c.allIn(folder)
			}
			if err != nil || len(ids) == 0 {
				return err
			}
			if err := c.Confirm(fmt.Sprintf("delete %s on all your devices", cli.Count(len(ids), "message"))); err != nil {
				return err
			}
			if folder != "" {
				err = c.Agent.RemoveFrom(ua.Folder(folder), ids...)
			} else {
				err = c.Agent.Remove(ids...)
			}
			if err != nil {
				return err
			}
			for _, id := range ids {
				result := struct {
					ID string `json:"id"`
				}{id.String()}
				if err := cli.Print(c.Shell, result, client.Short(id)+" deleted"); err != nil {
					return err
				}
			}
			return c.Share(ctx)
		}),
	}
	command.Flags().StringVar(&folder, "folder", "", "delete every message in the folder `NAME`")
	return command
}

func (c Commands) allIn(name string) ([]tism.ID, error) {
	folder, err := ua.ParseFolder(name)
	if err != nil {
		return nil, err
	}
	var ids []tism.ID
	for m, err := range c.Agent.List(folder, 0) {
		if err != nil {
			return nil, err
		}
		ids = append(ids, m.ID)
	}
	return slices.Compact(ids), nil
}
