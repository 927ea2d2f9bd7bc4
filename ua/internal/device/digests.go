package device

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/digest"
	"example.org/ums/ua/internal/uplink"
)

// feedDigests brings the user's digests in line with what they follow. Nothing of
// it waits in the outbox: what fails is found wanting again at the next sync.
func (d *Device) feedDigests(ctx context.Context) error {
	var plans []digest.Plan
	var feeds bool
	err := d.Apply(func(s Tx) { feeds = digest.Arrange(s) })
	if err == nil && feeds {
		err = d.Apply(func(s Tx) { plans = digest.Plans(s) })
	}
	if err != nil {
		return err
	}
	added := false
	for _, p := range plans {
		d.Warn(errors.Join(p.Withheld...))
		if err := d.feedDigest(ctx, p); errors.Is(err, uplink.ErrOffline) || ctx.Err() != nil {
			return err
		} else if err != nil {
			d.Warn(StaleError(p.Digest, err))
		}
		added = added || len(p.Add) > 0
	}
	if added {
		return d.CatchUp(ctx)
	}
	return nil
}

func (d *Device) feedDigest(ctx context.Context, p digest.Plan) error {
	const page = 64
	// A poster's agent that is out of reach is waited for once.
	away := map[keys.Domain]bool{}
	for some := range slices.Chunk(p.Add, page) {
		var items []target.Item
		err := d.Apply(func(s Tx) { items = p.Items(s, some) })
		if err == nil {
			err = d.DoChores(ctx)
		}
		for ; err == nil && len(items) > 0; items = items[len(nextRun(items)):] {
			first := items[0].Entry.Pointer.TISM
			home := some[slices.IndexFunc(some, func(a digest.Addition) bool { return a.Message == first })].Home
			large := items[0].TISM.Large()
			if large && away[home] {
				continue
			}
			if err = d.SubmitOwn(ctx, nextRun(items)); large && err != nil && !CutOff(err) {
				d.Warn(fmt.Errorf("%q lacks %.10s for now: %w", p.Digest.Title.Name, first, err))
				away[home], err = errors.Is(err, wire.Unavailable), nil
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// nextRun returns the first items that go in one request: small ones, or one large one.
func nextRun(items []target.Item) []target.Item {
	if at := slices.IndexFunc(items, func(i target.Item) bool { return i.TISM.Large() }); at >= 0 {
		items = items[:max(at, 1)]
	}
	return wire.Fit(items, target.Item.Weight)
}

// SubmitOwn has the agent admit posts to targets of the user's own, now and in
// order, or fails. They come to this device as anyone's do.
func (d *Device) SubmitOwn(ctx context.Context, items []target.Item) error {
	for len(items) > 0 {
		var posts []wire.Post
		for _, item := range nextRun(items) {
			posts = append(posts, wire.Post{Item: item, Home: d.Self.Domain()})
		}
		_, err := wire.Submit.Call(ctx, d.Home, posts)
		if errors.Is(err, wire.NeedBody) {
			if err = d.upload(ctx, items[0].TISM); err == nil {
				_, err = wire.Submit.Call(ctx, d.Home, posts)
			}
		}
		if err != nil {
			return err
		}
		items = items[len(posts):]
	}
	return nil
}
