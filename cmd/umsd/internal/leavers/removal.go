// Package leavers is what umsd shows and asks when an account is handed over or removed.
package leavers

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta/cluster"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/hosted"
)

// Removal is one run of `umsd user rm`: Appraise, Confirm and Run, in that order.
type Removal struct {
	*cli.Shell
	// Dir is the data directory.
	Dir        string
	Address    keys.Address
	DropQueued bool

	has wire.Belongings
	// unsent is set if a hosted account has mail that only its own keys can send on.
	unsent bool
}

// Appraise finds what the account has.
func (r *Removal) Appraise(ctx context.Context, agent wire.Caller) (err error) {
	if r.has, err = wire.Appraise.Call(ctx, agent, r.Address.Name()); err != nil {
		return err
	}
	if err := cluster.CheckFilled(r.Dir); err != nil {
		return err
	}
	waiting, err := hosted.Waiting(r.Dir)
	r.unsent = slices.Contains(waiting, r.Address.Name())
	return err
}

// Confirm says what would go, and asks.
func (r *Removal) Confirm() error {
	if r.has.Removing && !r.DropQueued {
		return nil
	}
	for _, line := range r.describe() {
		r.Notef("%s", line)
	}
	if name := r.Address.Name(); r.unsent && !r.DropQueued {
		return fmt.Errorf("%s has sent mail that is not in the queue yet, and only the account's keys can send it on; `umsd user handover %[1]s` does that, and --drop-queued gives it up", name)
	}
	return r.Shell.Confirm("remove " + string(r.Address))
}

func (r *Removal) devices() (count int) {
	for _, d := range r.has.Devices {
		if d.Revoked == 0 {
			count++
		}
	}
	return count
}

func (r *Removal) describe() []string {
	has := r.has
	lines := []string{fmt.Sprintf("Removing %s destroys:", r.Address)}
	add := func(count int, format string, args ...any) {
		if count > 0 {
			lines = append(lines, "  "+fmt.Sprintf(format, args...))
		}
	}
	add(1, "%s in %s, %s in all", cli.Count(has.Messages, "message"), cli.Count(has.Targets, "target"), cli.Bytes(has.Used))
	add(has.Shared, "among those, %s that others use:", cli.Count(has.Shared, "target"))
	for _, t := range has.Common {
		add(1, "  %s: %s, %s here, %s", strings.TrimSpace(fmt.Sprintf("%.10s %s", t.ID, t.Name)),
			cli.Count(t.Messages, "message"), cli.Count(t.Readers, "other reader"), cli.Count(t.Agents, "other server"))
	}
	add(has.Shared-len(has.Common), "  and %d more", has.Shared-len(has.Common))
	add(r.devices(), "%s", cli.Count(r.devices(), "device"))
	if has.Hosted {
		add(1, "the hosted account's keys, app passwords and files")
		add(1, "any mail that has come since a handover; `umsd user handover` copies that if it is run again first")
	}
	if has.Moved != "" {
		add(1, "the forwarding to %s", has.Moved)
	}
	others := slices.DeleteFunc(slices.Clone(has.Shares), func(a wire.Alias) bool { return slices.Contains(has.Sole, a) })
	add(len(has.Sole), "shared addresses that have nobody else: %s", strings.Join(texts(has.Sole), ", "))
	add(len(others), "their place in the shared addresses: %s", strings.Join(texts(others), ", "))
	add(len(has.Aliases), "aliases: %s", strings.Join(texts(has.Aliases), ", "))
	add(len(has.Lists), "mailing lists, with their subscribers: %s", strings.Join(texts(has.Lists), ", "))
	add(has.Copies, "%s of those lists in the queue", cli.Count(has.Copies, "post"))
	add(has.Hooks, "%s", cli.Count(has.Hooks, "webhook"))
	add(has.Offers, "%s to take questions", cli.Count(has.Offers, "offer"))
	add(has.Records, "the renewal of %s in the directory", cli.Count(has.Records, "record"))
	if r.unsent {
		add(1, "mail that they have sent, and that is not in the queue yet")
	}
	if r.DropQueued {
		add(has.Queued, "%s of theirs in the queue, which `umsd queue` lists", cli.Count(has.Queued, "post"))
	} else if has.Queued > 0 {
		lines = append(lines, fmt.Sprintf("It keeps %s of theirs in the queue, to be delivered.", cli.Count(has.Queued, "post")))
	}
	if has.Spared > 0 {
		lines = append(lines, fmt.Sprintf("It keeps %s closed by a rotation or a transfer, which others still read.", cli.Count(has.Spared, "target")))
	}
	return lines
}

func texts[T wire.Alias | keys.Address](things []T) []string {
	all := []string{}
	for _, thing := range things {
		all = append(all, fmt.Sprint(thing))
	}
	return all
}

// Run removes the account, and returns once it is gone or waits only for the queue.
func (r *Removal) Run(ctx context.Context, agent wire.Caller) (err error) {
	name := r.Address.Name()
	// These go first, since the server finishes all else.
	if err := hosted.RemoveLeftovers(r.Dir, name); err != nil {
		return err
	}
	var left wire.Remains
	for left == (wire.Remains{}) {
		if left, err = wire.RemoveUser.Call(ctx, agent, wire.RemovalOrder{Name: name, Created: r.has.Created, DropQueued: r.DropQueued}); err != nil {
			return fmt.Errorf("%w; run this again to go on", err)
		}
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
		r.Address, r.has.Messages, r.has.Used, r.has.Targets, r.has.Shared, r.devices(),
		texts(r.has.Shares), texts(r.has.Aliases), texts(r.has.Lists), r.has.Hooks, r.has.Records, left.Queued,
	}, "removed "+string(r.Address))
}
