package device

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
)

// Sync catches up with the target agent, and hands it whatever this device has
// for it. What was received stays, even if a later step fails.
func (d *Device) Sync(ctx context.Context) error {
	if err := d.catchUpAll(ctx); err != nil {
		return err
	}
	if err := d.tidy(); err != nil {
		return err
	}
	// This comes last, since any step may remove mail, and whatever their result.
	defer func() {
		if err := d.Index().Purge(ctx); ctx.Err() == nil {
			d.Warn(err)
		}
	}()
	if d.Govern != nil && !d.Self.SendOnly() {
		if err := d.Govern(ctx); err != nil {
			return err
		}
	}
	if err := d.vetMedia(ctx); err != nil {
		return err
	}
	if err := d.feedDigests(ctx); err != nil {
		return err
	}
	flush := &flushing{Device: d}
	err := flush.run(ctx)
	if err == nil && flush.handed {
		// Posts to the user's own targets are here by now, and so are quick receipts
		// and refusals, after which a post may need another way.
		if err = d.CatchUp(ctx); err == nil {
			err = flush.run(ctx)
		}
	}
	if err == nil {
		err = d.Publish(ctx)
	}
	if CutOff(err) {
		return err
	}
	// Alerts come last, so that they include any for what this device has just handed over.
	return errors.Join(err, d.alert(ctx, true))
}

func (d *Device) alert(ctx context.Context, thorough bool) error {
	if d.Alert == nil || d.Self.SendOnly() {
		return nil
	}
	return d.Alert(ctx, thorough)
}

// CatchUp takes in all that the agent has at hand.
func (d *Device) CatchUp(ctx context.Context) error {
	_, err := d.readFeed(ctx, nil)
	return err
}

// readFeed stores every page of the feed, and then opens what came. With a place
// for lags, the agent first asks the homes of foreign targets, and the result
// names those that the feed does not carry.
func (d *Device) readFeed(ctx context.Context, behind lags) (direct []wire.Direct, err error) {
	if err := d.spare(ctx); err != nil {
		return nil, err
	}
	var doomed []tism.ID
	for first, more, collected := true, true, false; more; first = false {
		request, err := Peek(d, func(s Tx) wire.SyncRequest {
			if first {
				doomed = s.Doomed()
			}
			return s.SyncRequest()
		})
		if err != nil {
			return nil, err
		}
		request.Refresh = first && behind != nil
		feed, err := wire.Sync.Call(ctx, d.Home, request)
		if err != nil {
			return nil, err
		}
		if feed.Moves > len(d.Self.Moves) {
			return nil, replica.ErrMoved
		}
		if err := d.takePage(ctx, request, feed); err != nil {
			return nil, err
		}
		d.compareClocks(feed.Now)
		d.supply(ctx, feed.Losses)
		for i := 0; i < len(feed.Stale) && request.Refresh; i++ {
			d.noteLag(behind, feed.Stale[i].Target, feed.Stale[i].Reason.Tamed())
		}
		direct, more = append(direct, feed.Direct...), feed.More || len(request.Witnesses) == wire.MaxItems
		if feed.Notes && !more && !collected {
			if err := d.collect(ctx); err != nil {
				return nil, err
			}
			more, collected = true, true
		}
	}
	if err := d.sift(ctx); err != nil {
		return nil, err
	}
	if err := d.openAll(ctx); err != nil {
		return nil, err
	}
	if err := d.inquire(ctx); err != nil {
		return nil, err
	}
	for some := range slices.Chunk(doomed, wire.MaxItems) {
		if err := d.Apply(func(s Tx) { s.Destroy(some) }); err != nil {
			return nil, err
		}
	}
	return direct, d.repair(ctx)
}

// takePage stores a page of the feed. One with nothing but new mail, as most are
// for a device that keeps in step, is opened first, and so costs one commit.
func (d *Device) takePage(ctx context.Context, request wire.SyncRequest, feed wire.Feed) error {
	var opened []opening
	issuers := d.ownIssuer()
	if len(feed.Events) > 0 {
		fresh, err := Peek(d, func(s Tx) []replica.Aside { return s.OnlyMail(feed) })
		if err != nil {
			return err
		}
		// If its signers cannot be asked about now, it waits with all the rest.
		if opened, err = d.openSome(ctx, fresh, issuers); err == nil && len(opened) > 0 {
			feed.Events = slices.DeleteFunc(slices.Clone(feed.Events), func(e wire.Event) bool { return e.Item != nil })
		}
	}
	return d.Apply(func(s Tx) {
		s.TakeFeed(request, feed)
		s.KeepReports(feed)
		d.takeOpened(s, opened, issuers)
		d.Home.Learn(s.Progress().Endpoints)
	})
}

func (d *Device) compareClocks(theirs tism.Time) {
	if d.Self.CompareClocks(theirs).Abs() > target.MaxAhead {
		d.Warn(fmt.Errorf("the clocks of this device and of %s are over ten minutes apart; set the one that is wrong", d.Self.Domain()))
	}
	d.lead.Store(int64(theirs.Sub(d.Self.Now())))
}

// AgentNow returns the time by the agent's clock, which all of a user's devices share.
// Until the agent has been heard from, it is this device's.
func (d *Device) AgentNow() tism.Time { return d.Self.Now().Add(time.Duration(d.lead.Load())) }

// tidyEvery is also the age at which a stray file cannot be one that another
// process is still writing.
const tidyEvery = 24 * time.Hour

// tidy deletes what has expired by its owner's wish and, once a day, old
// receipts and the files that a crash left. Call it once the clocks have been compared.
func (d *Device) tidy() error {
	return d.Update(func(s Tx) error {
		s.Salvage(d.Bodies.Has)
		if s.Expire(); s.Now.Sub(s.Progress().Tidied).Abs() < tidyEvery {
			return nil
		}
		s.Advance(func(p *replica.Progress) { p.Tidied = s.Now })
		s.Tidy()
		var stray []tism.ID
		err := d.Bodies.Sweep(time.Now().Add(-tidyEvery), func(id tism.ID) bool {
			keeps := d.keepsBody(s, id)
			if !keeps {
				stray = append(stray, id)
			}
			return keeps
		})
		return cmp.Or(err, d.copyBodies(slices.DeleteFunc(stray, d.Bodies.Has)))
	})
}
