// Package watches has the commands of ums for saved searches.
package watches

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// Commands makes them.
type Commands struct{ *client.Client }

type watchResult struct {
	Name    string    `json:"name"`
	Filter  string    `json:"filter,omitempty"`
	Words   []string  `json:"words,omitempty"`
	In      string    `json:"in,omitempty"`
	Thread  string    `json:"thread,omitempty"`
	Reach   ua.Reach  `json:"reach"`
	Created time.Time `json:"created"`

	described string
}

func show(w ua.Watch) watchResult {
	result := watchResult{Name: w.Name, Filter: w.Filter.String(), Words: w.Words, In: w.In, Reach: cmp.Or(w.Reach, "both"), Created: w.Created, described: w.Describe()}
	if w.Thread != (tism.ID{}) {
		result.Thread = w.Thread.String()
	}
	return result
}

// Watch returns `ums watch`.
func (c Commands) Watch() *cobra.Command {
	return cli.Group("watch", "Add, list and remove the searches that alert you to new posts", c.add(),
		&cobra.Command{
			Use: "ls", Short: "List your watches", Example: "  ums watch ls",
			Args: cli.Args(0, 0), RunE: c.Listing(c.list),
		},
		&cobra.Command{
			Use: "rm NAME", Short: "Remove a watch", Example: "  ums watch rm outages",
			Long: "Removes a watch from all your devices. It gives no more alerts, and those that you have stay.",
			Args: cli.Args(1, 1), RunE: c.Synced(c.remove),
		})
}

func (c Commands) add() *cobra.Command {
	var w ua.Watch
	var thread string
	var private, public bool
	command := &cobra.Command{
		Use:   "add NAME [FILTER | WORDS...]",
		Short: "Be alerted to new posts that match a filter or have some words",
		Long: `Saves a watch. Each new post that meets it gives one message in the folder alerts, however long you
are offline. It looks at what you receive, and at what public targets announce anywhere in your
server's tree. A filter can test subject, text, from, target, kind, date and size. Words are found
as ums search finds them. Your devices do the matching, so your server does not learn the watch.`,
		Example: `  ums watch add outages outage database
  ums watch add boss 'from = "carol@a.example" and subject contains "urgent"'
  ums watch add lunch --thread 3fq2
  ums watch add releases --in notes@b.example
  ums ls alerts`,
		Args: cli.Args(1, -1),
	}
	save := c.Synced(func(ctx context.Context, _ []string) error {
		if thread != "" {
			ids, err := c.Find(ctx, thread)
			if err != nil {
				return err
			}
			w.Thread = ids[0]
		}
		added, err := c.Save(ctx, w)
		if err != nil {
			return err
		}
		return cli.Print(c.Shell, show(added), Saved(added))
	})
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		switch {
		case private && public:
			return cli.Usagef("give --private or --public, or neither for both")
		case len(args) == 1 && w.In == "" && thread == "":
			return cli.Usagef("say what to watch for: words, a filter, --in or --thread")
		case private:
			w.Reach = ua.WatchPrivate
		case public:
			w.Reach = ua.WatchPublic
		}
		w.Name = args[0]
		if w.Search, err = parse(args[1:]); err != nil {
			return cli.Usagef("%w", err)
		}
		return save(command, args)
	}
	flags := command.Flags()
	flags.StringVar(&w.In, "in", "", "look only in this `folder` or target, or in the public target NAME@DOMAIN")
	flags.StringVar(&thread, "thread", "", "look only in the thread of the message with this `id`")
	flags.BoolVar(&private, "private", false, "look only at what you receive")
	flags.BoolVar(&public, "public", false, "look only at what public targets announce; your server may learn the filter")
	return command
}

// parse takes each of several arguments for a phrase, as search does, unless together they are a filter.
func parse(args []string) (ua.WatchSearch, error) {
	search, err := ua.ParseWatchSearch(strings.Join(args, " "))
	if len(args) > 1 && err == nil && search.Filter.IsZero() {
		search.Words = nil
		for _, phrase := range args {
			search.Words = append(search.Words, strings.Trim(phrase, `"`))
		}
	}
	return search, err
}

// Save adds a watch, and passes it on to the user's other devices.
func (c Commands) Save(ctx context.Context, w ua.Watch) (ua.Watch, error) {
	added, err := c.Agent.AddWatch(ctx, w)
	if err != nil {
		return added, err
	}
	return added, c.Share(ctx)
}

// Saved says what a new watch does.
func Saved(w ua.Watch) string {
	return fmt.Sprintf("%s watches %s; `ums ls alerts` shows what it finds", w.Name, w.Describe())
}

func (c Commands) list(context.Context, []string) error {
	watches, err := c.Agent.Watches()
	if err != nil {
		return err
	}
	var results []watchResult
	for _, w := range watches {
		results = append(results, show(w))
	}
	c.NoteIfNone(len(results), "No watches; `ums watch add NAME WORDS` makes one.")
	return cli.Table(c.Shell, results, "NAME CREATED WATCHES", func(w watchResult) []string {
		return []string{w.Name, cli.Time(w.Created), w.described}
	})
}

func (c Commands) remove(ctx context.Context, args []string) error {
	if err := c.Agent.RemoveWatch(args[0]); err != nil {
		return err
	}
	if err := c.Share(ctx); err != nil {
		return err
	}
	result := struct {
		Name    string `json:"name"`
		Removed bool   `json:"removed"`
	}{args[0], true}
	return cli.Print(c.Shell, result, "removed the watch "+args[0])
}
