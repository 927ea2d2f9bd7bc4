package mail

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/cmd/ums/internal/watches"
	"example.org/ums/ua"
)

// Search returns `ums search`.
func (c Commands) Search() *cobra.Command {
	var in, save string
	var last int
	command := &cobra.Command{
		Use:         "search WORDS...",
		Annotations: client.Surveys,
		Short:       "List the messages that have some words",
		Long: `Syncs, and lists as ls does the messages that have every word in their subject, addresses or text,
including attached text and the names of files. Case does not count, part of a word is enough, and
words quoted together are a phrase. It looks in every folder but junk, trash, refused and alerts. The first
search indexes your mail, for which it fetches large messages; it warns of any that it cannot get.
A forum's large posts are searched by subject, author and first words until you have read them.`,
		Example: "  ums search invoice alice@\n  ums search \"annual report\" --in sent\n  ums search outage --save outages\n  ums search 会議 -n 10 --json",
		Args:    cli.Args(1, -1),
	}
	command.RunE = c.Listing(func(ctx context.Context, words []string) error {
		if slices.ContainsFunc(words, func(word string) bool { return strings.TrimSpace(word) == "" }) {
			return cli.Usagef("one of the words is empty")
		}
		last, err := c.chooseLast(command, last)
		if err != nil {
			return err
		}
		folder := ua.All
		if command.Flags().Changed("in") {
			folder = ua.Folder(in)
		}
		err = c.printMessages(c.Agent.Matches(ctx, words, folder, last), folder == ua.All)
		if err != nil || !command.Flags().Changed("save") {
			return err
		}
		w, err := watches.Commands{Client: c.Client}.Save(ctx, ua.Watch{Name: save, Search: ua.WatchSearch{Words: words}, In: in})
		if err == nil {
			c.Notef("%s", watches.Saved(w))
		}
		return err
	})
	command.Flags().StringVar(&in, "in", "", "look only in this `folder` or target, which may be junk, trash or refused")
	command.Flags().StringVar(&save, "save", "", "also save it as a watch with this `name`, to be alerted to new posts that it would find")
	command.Flags().IntVarP(&last, "number", "n", 0, "list only the last `N`")
	return command
}
