package addresses

import (
	"context"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/server"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

type listResult struct {
	Address     keys.Address `json:"address"`
	Owner       keys.Name    `json:"owner,omitempty"`
	Since       time.Time    `json:"since,omitzero"`
	Subscribers int          `json:"subscribers"`
	Held        int          `json:"held"`
	Ending      bool         `json:"ending,omitempty"`
}

// List returns `umsd list`.
func (s Commands) List() *cobra.Command {
	return cli.Group("list", "See and remove your users' mailing lists",
		&cobra.Command{
			Use: "ls", Short: "List the mailing lists", Example: "  umsd list ls",
			Args: cli.Args(0, 0), RunE: s.Operate(s.showLists),
		},
		&cobra.Command{
			Use: "rm ADDRESS", Short: "Remove a mailing list", Example: "  umsd list rm dev@example.org",
			Long: `Deletes a list's keys, subscribers and held mail, and sends none of what it has queued. Its group
stays. It asks first, or without a terminal needs --yes. To keep the owner from opening it again,
take the address with "umsd address add".`,
			Args: cli.Args(1, 1), RunE: s.Operate(s.removeList),
		},
	)
}

func (s Commands) showLists(ctx context.Context, agent wire.Caller, _ []string) error {
	lists, err := server.Pages(ctx, agent, wire.Lists, func(l wire.List) keys.Address { return l.Address })
	if err != nil {
		return err
	}
	var results []listResult
	for _, l := range lists {
		results = append(results, listResult{l.Address, l.Owner, l.Since.Std(), l.Subscribers, l.Held, l.Ended})
	}
	s.NoteIfNone(len(results), "There are no mailing lists; users make them with `ums list open`.")
	return cli.Table(s.Shell, results, "ADDRESS OWNER SINCE SUBSCRIBERS HELD STATE", func(l listResult) []string {
		state := map[bool]string{false: "open", true: "ending"}[l.Ending]
		return []string{string(l.Address), string(l.Owner), cli.Time(l.Since), strconv.Itoa(l.Subscribers), strconv.Itoa(l.Held), state}
	})
}

func (s Commands) removeList(ctx context.Context, agent wire.Caller, args []string) error {
	address, err := keys.ParseAddress(args[0])
	if err == nil {
		_, err = wire.ConsultList.Call(ctx, agent, wire.ListQuery{List: address})
	}
	if err == nil {
		err = s.Confirm("remove the list " + string(address) + ", with its subscribers")
	}
	if err == nil {
		_, err = wire.RemoveList.Call(ctx, agent, address)
	}
	if err != nil {
		return err
	}
	return cli.Print(s.Shell, listResult{Address: address}, "removed "+string(address))
}
