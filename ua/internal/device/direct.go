package device

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/uplink"
)

// pullDirect reads a target of which the agent keeps no copy, from some homes or
// else from all. It compares with them all at once, since any one may hold entries
// back, and fetches each entry from the first that has it. One answer is enough.
func (d *Device) pullDirect(ctx context.Context, t replica.Held, homes []keys.Domain) error {
	if len(homes) == 0 {
		place, err := Peek(d, func(s Tx) wire.Place { return s.Place(t.ID, t.Home) })
		if err != nil {
			return err
		}
		homes = append([]keys.Domain{place.Home}, place.Mirrors...)
	}
	homes = homes[:min(len(homes), target.MaxMirrors+1)]
	at := func(i int) wire.Listing { return wire.Listing{Target: t.ID, Through: true, At: homes[i]} }
	differences, failures := make([]wire.Difference, len(homes)), make([]error, len(homes))
	var comparisons sync.WaitGroup
	for i := range homes {
		comparisons.Go(func() {
			differences[i], failures[i] = wire.Differ(ctx, d.Home, at(i), t.Descriptor.Cut(d.Self.Now()), d.list(t.ID))
		})
	}
	comparisons.Wait()

	got := map[target.EntryID]bool{}
	take := func(items []target.Item) error {
		for _, item := range items {
			got[item.Entry.ID()] = !item.Entry.Hollow() // Another home may have the box.
		}
		return d.setAside(items)
	}
	for i, difference := range differences {
		if failures[i] == nil {
			need := slices.DeleteFunc(difference.Need, func(entry target.EntryID) bool { return got[entry] })
			failures[i] = cmp.Or(wire.FetchAll(ctx, d.Home, at(i), &t.Descriptor, need, take), difference.Unfinished)
		}
		if errors.Is(failures[i], uplink.ErrOffline) {
			return failures[i]
		}
	}
	if slices.Contains(failures, nil) {
		return ctx.Err()
	}
	return failures[0]
}
