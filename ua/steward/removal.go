package steward

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/hosted"
)

// Removal is that of one account. Call Appraise first, and show what Describe says.
type Removal struct {
	// Dir is the data directory.
	Dir        string
	Address    keys.Address
	DropQueued bool

	Has wire.Belongings
	// Unsent is set if a hosted account has mail that only its own keys can send on.
	Unsent bool
}

// Appraise finds what the account has.
func (r *Removal) Appraise(ctx context.Context, agent wire.Caller) (err error) {
	if r.Has, err = wire.Appraise.Call(ctx, agent, r.Address.Name()); err != nil {
		return err
	}
	waiting, err := hosted.Waiting(r.Dir)
	r.Unsent = slices.Contains(waiting, r.Address.Name())
	return err
}

// Describe lists what would go, with the parts of an item indented below it, and says in
// sentences what would not.
func (r *Removal) Describe() (destroys, keeps []string) {
	has := r.Has
	add := func(n int, format string, args ...any) {
		if n > 0 {
			destroys = append(destroys, fmt.Sprintf(format, args...))
		}
	}
	add(1, "%s in %s, %s in all", count(has.Messages, "message"), count(has.Targets, "target"), size(has.Used))
	add(has.Shared, "among those, %s that others use:", count(has.Shared, "target"))
	for _, t := range has.Common {
		add(1, "  %s: %s, %s here, %s", strings.TrimSpace(fmt.Sprintf("%.10s %s", t.ID, t.Name)),
			count(t.Messages, "message"), count(t.Readers, "other reader"), count(t.Agents, "other server"))
	}
	add(has.Shared-len(has.Common), "  and %d more", has.Shared-len(has.Common))
	add(Devices(has.Account), "%s", count(Devices(has.Account), "device"))
	if has.Hosted {
		add(1, "the hosted account's keys, app passwords and files")
		add(1, "any mail that has come since a handover; `umsd user handover` copies that if it is run again first")
	}
	if has.Moved != "" {
		add(1, "the forwarding to %s", has.Moved)
	}
	others := slices.DeleteFunc(slices.Clone(has.Shares), func(a wire.Alias) bool { return slices.Contains(has.Sole, a) })
	add(len(has.Sole), "shared addresses that have nobody else: %s", listed(has.Sole))
	add(len(others), "their place in the shared addresses: %s", listed(others))
	add(len(has.Aliases), "aliases: %s", listed(has.Aliases))
	add(len(has.Lists), "mailing lists, with their subscribers: %s", listed(has.Lists))
	add(has.Copies, "%s of those lists in the queue", count(has.Copies, "post"))
	add(has.Hooks, "%s", count(has.Hooks, "webhook"))
	add(has.Offers, "%s to take questions", count(has.Offers, "offer"))
	add(has.Records, "the renewal of %s in the directory", count(has.Records, "record"))
	if r.Unsent {
		add(1, "mail that they have sent, and that is not in the queue yet")
	}
	if r.DropQueued {
		add(has.Queued, "%s of theirs in the queue, which `umsd queue` lists", count(has.Queued, "post"))
	} else if has.Queued > 0 {
		keeps = append(keeps, fmt.Sprintf("It keeps %s of theirs in the queue, to be delivered.", count(has.Queued, "post")))
	}
	if has.Spared > 0 {
		keeps = append(keeps, fmt.Sprintf("It keeps %s closed by a rotation or a transfer, which others still read.", count(has.Spared, "target")))
	}
	return destroys, keeps
}

// Texts spells each of some addresses.
func Texts[T wire.Alias | ~string](things []T) []string {
	all := []string{}
	for _, thing := range things {
		all = append(all, fmt.Sprint(thing))
	}
	return all
}

func listed[T wire.Alias | keys.Address](things []T) string { return strings.Join(Texts(things), ", ") }

// Run removes the account, and returns once it is gone or waits only for the queue.
func (r *Removal) Run(ctx context.Context, agent wire.Caller) (left wire.Remains, err error) {
	name := r.Address.Name()
	// These go first, since the server finishes all else.
	err = hosted.RemoveLeftovers(r.Dir, name)
	for err == nil && left == (wire.Remains{}) {
		left, err = wire.RemoveUser.Call(ctx, agent, wire.RemovalOrder{Name: name, Created: r.Has.Created, DropQueued: r.DropQueued})
	}
	return left, err
}
