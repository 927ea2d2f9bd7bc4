package leavers

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/cluster"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/steward"
)

// Rm returns `umsd user rm`.
func (s Commands) Rm() *cobra.Command {
	var drop bool
	command := &cobra.Command{
		Use:   "rm NAME",
		Short: "Remove an account, and destroy its mail",
		Long: `Says what an account has, asks, and then destroys it. Without a terminal it needs --yes, and
otherwise only says. Mail that the user has delivered to others stays, and what they have in the
queue still goes. Mail to the name bounces from then on.

If it is interrupted, the server finishes it, and so does running it again.`,
		Example: "  umsd user rm alice\n  umsd user rm alice --yes && umsd address add alice --to bob",
		Args:    cli.Args(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			return s.removeUser(command.Context(), args[0], drop)
		},
	}
	command.Flags().BoolVar(&drop, "drop-queued", false, "give up the user's mail that is still on its way")
	return command
}

// removeUser leaves the store alone while it asks, or a server that starts could not have it.
func (s Commands) removeUser(ctx context.Context, name string, drop bool) error {
	address, err := s.UserAddress(name)
	if err != nil {
		return err
	}
	job := removal{Shell: s.Shell, Removal: steward.Removal{Dir: s.Dir(), Address: address, DropQueued: drop}}
	if err := s.WithConsole(ctx, func(ctx context.Context, c ta.Console) error { return job.Appraise(ctx, c) }); err != nil {
		return err
	}
	if err := job.Confirm(); err != nil {
		return err
	}
	return s.WithConsole(ctx, func(ctx context.Context, c ta.Console) error { return job.Run(ctx, c) })
}

// removal is one run of `umsd user rm`: Appraise, Confirm and Run, in that order.
type removal struct {
	*cli.Shell
	steward.Removal
}

// Appraise finds what the account has.
func (r *removal) Appraise(ctx context.Context, agent wire.Caller) error {
	if err := r.Removal.Appraise(ctx, agent); err != nil {
		return err
	}
	return cluster.CheckFilled(r.Dir)
}

// Confirm says what would go, and asks.
func (r *removal) Confirm() error {
	if r.Has.Removing && !r.DropQueued {
		return nil
	}
	destroys, keeps := r.Describe()
	r.Notef("Removing %s destroys:", r.Address)
	for _, line := range destroys {
		r.Notef("  %s", line)
	}
	for _, line := range keeps {
		r.Notef("%s", line)
	}
	if name := r.Address.Name(); r.Unsent && !r.DropQueued {
		return fmt.Errorf("%s has sent mail that is not in the queue yet, and only the account's keys can send it on; `umsd user handover %[1]s` does that, and --drop-queued gives it up", name)
	}
	return r.Shell.Confirm("remove " + string(r.Address))
}

// Run removes the account, and says so once it is gone or waits only for the queue.
func (r *removal) Run(ctx context.Context, agent wire.Caller) error {
	left, err := r.Removal.Run(ctx, agent)
	if err != nil {
		return fmt.Errorf("%w; run this again to go on", err)
	}
	if left.Queued > 0 {
		r.Notef("The name cannot be given to a new user until %s of theirs has left the queue; --drop-queued gives that up.", cli.Count(left.Queued, "post"))
	}
	return cli.Print(r.Shell, struct {
		Address       keys.Address `json:"address"`
		Messages      int          `json:"messages"`
		Bytes         int64        `json:"bytes"`
		Targets       int          `json:"targets"`
		SharedTargets int          `json:"shared_targets"`
		Devices       int          `json:"devices"`
		Addresses     []string     `json:"addresses"`
		Aliases       []string     `json:"aliases"`
		Lists         []string     `json:"lists"`
		Webhooks      int          `json:"webhooks"`
		Records       int          `json:"records"`
		Queued        int          `json:"queued"`
	}{
		r.Address, r.Has.Messages, r.Has.Used, r.Has.Targets, r.Has.Shared, steward.Devices(r.Has.Account),
		steward.Texts(r.Has.Shares), steward.Texts(r.Has.Aliases), steward.Texts(r.Has.Lists), r.Has.Hooks, r.Has.Records, left.Queued,
	}, "removed "+string(r.Address))
}
