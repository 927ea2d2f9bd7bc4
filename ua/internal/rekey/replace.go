package rekey

import (
	"context"
	"errors"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

// outlived says for which revoked device a generation was made. A row takes that
// generation's secret, so the device cannot have written it, nor the server.
const outlived state.Table[bool] = "outlived"

func outlivedRow(account keys.Account, revoked keys.Public) state.Key {
	row := keys.Secret(account).Derive("outlived", revoked[:])
	return state.Row(row[:])
}

// Replaced reports whether a device's keys were made to shut out a revoked one.
func Replaced(d *device.Device, revoked keys.Public) (bool, error) {
	return device.Peek(d, func(s device.Tx) bool {
		done, _ := outlived.Get(s.State, outlivedRow(d.Self.Account, revoked))
		return done
	})
}

// maxRounds bounds the tries at catching up with the user's other devices.
const maxRounds = 50

// Replace has the agent take the next generation of keys, whose state log by then
// has every record of the old. After that, d is of no more use.
func Replace(ctx context.Context, d *device.Device, root keys.Root, revoked keys.Public) error {
	next, identity := root.Account(d.Self.Generation() + 1)
	var renewal wire.Renewal
	err := d.Update(func(s device.Tx) (err error) {
		outlived.Set(s.State, outlivedRow(next, revoked), true)
		renewal, err = s.Renewal(d.Self.Account, next, identity)
		return err
	})
	if err == nil {
		_, err = wire.Prepare.Call(ctx, d.Home, renewal.Founding)
	}
	if err != nil {
		return err
	}
	c := copier{Device: d, copied: map[target.EntryID]bool{}}
	_, _, c.to = replica.FirstTargets(next)
	for range maxRounds {
		if renewal.Copied, err = c.round(ctx); err != nil {
			return err
		}
		if renewal.Copied == nil {
			continue
		}
		if _, err = wire.Renew.Call(ctx, d.Home, renewal); !errors.Is(err, wire.Unavailable) {
			return err
		}
	}
	return errors.Join(errors.New("your mail keeps changing; stop ums on your other devices, and repeat this command"), err)
}

// copier fills the next state log from the present one.
type copier struct {
	*device.Device
	to     *target.Access
	copied map[target.EntryID]bool
}

// round catches up, and copies the records that are new. It returns the point in
// the agent's history up to which all are copied, if it can tell.
func (c copier) round(ctx context.Context) (*wire.Cursor, error) {
	if err := c.CatchUp(ctx); err != nil {
		return nil, err
	}
	var fresh []target.EntryID
	var whole bool
	var cursor wire.Cursor
	if err := c.Apply(func(s device.Tx) { fresh, whole = s.Records(); cursor = s.Progress().Cursor }); err != nil {
		return nil, err
	}
	for some := range slices.Chunk(slices.DeleteFunc(fresh, func(id target.EntryID) bool { return c.copied[id] }), wire.MaxItems) {
		items, err := device.Peek(c.Device, func(s device.Tx) []target.Item { return s.Items(c.Self.StateLog.ID, some) })
		if err != nil {
			return nil, err
		}
		// A snapshot that is not among these may have replaced one meanwhile.
		items = slices.DeleteFunc(items, func(item target.Item) bool { return item.TISM == nil })
		whole = whole && len(items) == len(some)
		if err := c.post(ctx, items); err != nil {
			return nil, err
		}
	}
	if !whole {
		return nil, nil
	}
	return &cursor, nil
}

func (c copier) post(ctx context.Context, items []target.Item) error {
	var posts []wire.Post
	for _, item := range items {
		sealed, err := c.Self.Reseal(item, c.Self.StateLog, c.to)
		if err != nil {
			return err
		}
		posts, c.copied[item.Entry.ID()] = append(posts, wire.Post{Item: sealed, Home: c.Self.Domain()}), true
	}
	for len(posts) > 0 {
		some := wire.Fit(posts, wire.Post.Weight)
		if _, err := wire.Submit.Call(ctx, c.Home, some); err != nil {
			return err
		}
		posts = posts[len(some):]
	}
	return nil
}
