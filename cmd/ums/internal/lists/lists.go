// Package lists has the commands of ums by which an owner runs a mailing list.
package lists

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// Commands has the one method that returns them all.
type Commands struct{ *client.Client }

// List returns `ums list`.
func (c Commands) List() *cobra.Command {
	command := cli.Group("list", "Run a group as a mailing list", c.open(), c.set(), c.ls(), c.close(),
		c.add(), c.rm(), c.subscribers(), c.held(), c.moderate(true), c.moderate(false))
	command.Long = "Gives a group a public address, and ordinary email subscribers. LIST is the group's name, or that address."
	return command
}

// list is one of the user's, with its group.
type list struct {
	wire.List
	group string
}

// group finds one by its name, or by the address that its policy names.
func (c Commands) group(ctx context.Context, name string) (ua.Target, error) {
	targets, err := c.Agent.Targets()
	if err != nil {
		return ua.Target{}, err
	}
	if at := slices.IndexFunc(targets, func(t ua.Target) bool {
		return t.Owner && t.MailingList != "" && strings.EqualFold(string(t.MailingList), name)
	}); at >= 0 {
		return targets[at], nil
	}
	return c.Agent.Target(ctx, name)
}

func (c Commands) find(ctx context.Context, name string) (list, error) {
	t, err := c.group(ctx, name)
	switch {
	case err != nil:
		return list{}, err
	case t.MailingList == "":
		return list{}, fmt.Errorf("%q is no mailing list; its owner can make it one with `ums list open`", t.Name)
	case !t.Owner:
		return list{}, fmt.Errorf("only the owner of %q runs its list", t.Name)
	}
	l, runs, err := c.running(ctx, t)
	if err == nil && !runs {
		err = gone(t)
	}
	return l, err
}

// running returns the list that the server has for a group, if it has one.
func (c Commands) running(ctx context.Context, t ua.Target) (list, bool, error) {
	all, err := c.Agent.Lists(ctx)
	for _, l := range all {
		if t.MailingList != "" && l.MailingList == t.Terms.MailingList {
			return list{l, t.Name}, true, nil
		}
	}
	return list{}, false, err
}

func gone(t ua.Target) error {
	return fmt.Errorf("your server no longer has the list %s; `ums list open` starts it afresh, and `ums list close` gives %q new keys", t.MailingList, t.Name)
}

// withList makes a command whose first argument names a list.
func (c Commands) withList(run func(ctx context.Context, l list, args []string) error) func(*cobra.Command, []string) error {
	return c.Synced(func(ctx context.Context, args []string) error {
		l, err := c.find(ctx, args[0])
		if err != nil {
			return err
		}
		return run(ctx, l, args[1:])
	})
}

type listResult struct {
	Name          string       `json:"name"`
	Address       keys.Address `json:"address"`
	Moderated     bool         `json:"moderated"`
	HoldStrangers bool         `json:"hold_strangers"`
	OpenToAll     bool         `json:"open_to_all"`
	Subscribers   int          `json:"subscribers"`
	Held          int          `json:"held"`
}

func (l list) result() listResult {
	return listResult{l.group, l.Address, l.Rules.Moderated, l.Rules.HoldStrangers, l.Rules.OpenToAll, l.Subscribers, l.Held}
}

func (r listResult) rules() (subscribers, others, joining string) {
	return map[bool]string{false: "posted", true: "held"}[r.Moderated],
		map[bool]string{false: "refused", true: "held"}[r.HoldStrangers],
		map[bool]string{false: "by approval", true: "open to all"}[r.OpenToAll]
}

func (c Commands) ls() *cobra.Command {
	return &cobra.Command{
		Use: "ls", Short: "List your mailing lists", Example: "  ums list ls", Args: cli.Args(0, 0),
		RunE: c.Synced(func(ctx context.Context, _ []string) error {
			results, err := c.all(ctx)
			if err != nil {
				return err
			}
			c.NoteIfNone(len(results), "No mailing lists yet; `ums list open GROUP` makes one.")
			return cli.Table(c.Shell, results, "GROUP ADDRESS SUBSCRIBERS HELD MAIL STRANGERS JOINING", func(r listResult) []string {
				mail, strangers, joining := r.rules()
				return []string{r.Name, string(r.Address), strconv.Itoa(r.Subscribers), strconv.Itoa(r.Held), mail, strangers, joining}
			})
		}),
	}
}

func (c Commands) all(ctx context.Context) (results []listResult, _ error) {
	targets, err := c.Agent.Targets()
	if err != nil {
		return nil, err
	}
	for _, t := range targets {
		if !t.Owner || t.MailingList == "" {
			continue
		}
		switch l, runs, err := c.running(ctx, t); {
		case err != nil:
			return nil, err
		case runs:
			results = append(results, l.result())
		default:
			c.Warn(gone(t))
		}
	}
	return results, nil
}
