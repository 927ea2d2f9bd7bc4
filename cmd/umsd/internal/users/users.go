// Package users has `umsd user`: adding accounts, their passwords, quotas and old mail.
package users

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/leavers"
	"example.org/ums/cmd/umsd/internal/server"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/steward"
)

// Commands has the one method that returns them all.
type Commands struct{ *server.Server }

// User returns `umsd user`.
func (s Commands) User() *cobra.Command {
	var quota cli.Size
	var host, returning bool
	add := &cobra.Command{
		Use:   "add NAME",
		Short: "Make an account, and print its join link or app password",
		Long: `Makes an account and prints its join link, which works once, within seven days. Whoever uses it
gets the account, so pass it on privately. Until then, adding the name again replaces the link.

With --hosted the server runs the account itself, for someone who has only a mail client, and this
prints their app password. The login is NAME or NAME@DOMAIN. The server can read that account while
they are logged in, and so can whoever has the organisation's recovery phrase.

Someone with an account elsewhere gives the link to ` + "`ums move`" + `. The name of an account that has
moved away is never given to anyone else; --returning prints a link by which its owner can move back.`,
		Example: "  umsd user add alice\n  umsd user add bob --hosted\n  umsd user add archive --quota 200GiB",
		Args:    cli.Args(1, 1),
		RunE: s.Operate(func(ctx context.Context, agent wire.Caller, args []string) error {
			address, err := s.UserAddress(args[0])
			switch {
			case err != nil:
				return err
			case host:
				return s.addHosted(ctx, agent, address, int64(quota))
			}
			return s.addUser(ctx, agent, wire.AddUserRequest{Name: address.Name(), Quota: int64(quota), Returning: returning})
		}),
	}
	add.Flags().BoolVar(&host, "hosted", false, "have the server run the account, for a mail client")
	add.Flags().BoolVar(&returning, "returning", false, "let someone who has moved away have their name back")
	add.Flags().Var(&quota, "quota", "what the account may store (default: quota in umsd.toml)")
	l := leavers.Commands{Server: s.Server}
	return cli.Group("user", "Manage accounts", add, s.passwordCommand(), s.trustCommand(), s.unsealCommand(), &cobra.Command{
		Use:     "quota NAME SIZE",
		Short:   "Change what an account may store",
		Long:    "Changes what an account may store. A quota below what it has deletes nothing: new mail waits\nuntil the user has made room.",
		Example: "  umsd user quota alice 50GiB",
		Args:    cli.Args(2, 2), RunE: s.Operate(s.setQuota),
	}, &cobra.Command{
		Use: "ls", Short: "List the accounts", Example: "  umsd user ls",
		Args: cli.Args(0, 0), RunE: s.Operate(s.listUsers),
	}, s.importCommand(), l.Disable(), l.Enable(), l.Handover(), l.Rm())
}

func (s Commands) addUser(ctx context.Context, agent wire.Caller, request wire.AddUserRequest) error {
	link, err := wire.AddUser.Call(ctx, agent, request)
	if err != nil {
		return err
	}
	if err := link.Agent.Check(); err != nil {
		return fmt.Errorf("%w; set advertise in %s", err, settings.File)
	}
	if request.Returning {
		s.Notef("%s moves back with `ums move` and this link:", link.Address())
	} else {
		s.Notef("%s joins with `ums join` and this link:", link.Address())
	}
	return cli.Print(s.Shell, struct {
		Address keys.Address `json:"address"`
		Link    string       `json:"link"`
	}{link.Address(), link.Link()}, link.Link())
}

func (s Commands) setQuota(ctx context.Context, agent wire.Caller, args []string) error {
	name, err := s.UserName(args[0])
	if err != nil {
		return err
	}
	var quota cli.Size
	if err := quota.Set(args[1]); err != nil {
		return cli.Usagef("%w", err)
	}
	account, err := wire.SetQuota.Call(ctx, agent, wire.Account{Name: name, Quota: int64(quota)})
	if err != nil {
		return err
	}
	if account.Used >= account.Quota {
		s.Notef("That is no more than they have: nothing is deleted, but they can neither send nor receive until they make room.")
	}
	return cli.Print(s.Shell, struct {
		Name  keys.Name `json:"name"`
		Used  int64     `json:"used"`
		Quota int64     `json:"quota"`
	}{name, account.Used, account.Quota}, fmt.Sprintf("%s has %s of %s", name, cli.Bytes(account.Used), cli.Bytes(account.Quota)))
}

type userResult struct {
	Name    keys.Name    `json:"name"`
	Address keys.Address `json:"address"`
	Joined  bool         `json:"joined"`
	Devices int          `json:"devices"`
	Used    int64        `json:"used"`
	Quota   int64        `json:"quota"`
	Hosted  bool         `json:"hosted"`
	// Moved is the account's address if it has left, and Arriving says that it is moving here.
	Moved    keys.Address `json:"moved,omitempty"`
	Arriving bool         `json:"arriving,omitempty"`
	Disabled bool         `json:"disabled"`
	State    string       `json:"state"`
}

func (s Commands) listUsers(ctx context.Context, agent wire.Caller, _ []string) error {
	settings, err := s.Settings()
	if err != nil {
		return err
	}
	accounts, err := server.Pages(ctx, agent, wire.Users, func(a wire.Account) keys.Name { return a.Name })
	if err != nil {
		return err
	}
	var results []userResult
	for _, a := range accounts {
		result := userResult{Name: a.Name, Address: a.Name.At(settings.Domain.Name()), Joined: len(a.Devices) > 0, Hosted: a.Hosted, Used: a.Used, Quota: a.Quota}
		result.Moved, result.Arriving = a.Moved, a.Arriving
		result.Disabled, result.State = a.Disabled != 0, string(steward.StateOf(a))
		if a.Moved == "" {
			result.Devices = steward.Devices(a)
		}
		results = append(results, result)
	}
	return cli.Table(s.Shell, results, "ADDRESS DEVICES USED QUOTA", func(u userResult) []string {
		devices := strconv.Itoa(u.Devices)
		switch {
		case u.Disabled && u.Hosted:
			devices = "hosted, " + u.State
		case u.Disabled:
			devices = u.State
		case u.Arriving:
			devices = "moving here"
		case u.Moved != "":
			devices = "moved to " + string(u.Moved)
		case !u.Joined:
			devices = "not joined"
		case u.Hosted && u.Devices == 1:
			devices = "hosted"
		case u.Hosted:
			devices += ", hosted"
		}
		return []string{string(u.Address), devices, cli.Bytes(u.Used), cli.Bytes(u.Quota)}
	})
}
