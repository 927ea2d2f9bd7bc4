package aliasing

import (
	"context"
	"errors"
	"strings"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/alias"
	"example.org/ums/ta/wire/record"
)

// Run tends the aliases now and each hour, until ctx ends.
func (d *Desk) Run(ctx context.Context) {
	for {
		if err := errors.Join(d.Relist(), d.review(ctx)); err != nil && ctx.Err() == nil {
			d.config.Log.Error("cannot tend the aliases", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Hour):
		}
	}
}

func (d *Desk) each(visit func(alias.Alias) error) error {
	for after := keys.Address(""); ; {
		page, err := d.Page("", after)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, held := range page {
			if err := visit(held.Alias); err != nil {
				return err
			}
			after = held.Alias.Address
		}
	}
}

// Relist makes the directory agree with the store, after a crash or the removal of an account.
func (d *Desk) Relist() error {
	topics, err := d.config.Keeper.Topics(topicPrefix)
	for i := 0; i < len(topics) && err == nil; i++ {
		err = d.list(keys.Address(strings.TrimPrefix(topics[i], topicPrefix)))
	}
	return errors.Join(err, d.each(func(a alias.Alias) error { return d.list(a.Address) }))
}

// review forgets old removals, follows the owners who have left, and gives up the names
// that other domains have taken back.
func (d *Desk) review(ctx context.Context) error {
	return d.each(func(a alias.Alias) error {
		if a.Removed() && d.now().Sub(a.Serial) > record.Memory {
			return d.revise(a, nil)
		}
		q := wire.AliasQuery{Address: a.Address}
		if _, err := d.present(ctx, q); err != nil || a.Address.Domain() == d.config.Domain {
			return ctx.Err() // An agent that is out of reach is asked again next time.
		}
		v, err := d.ask(ctx, a.Address.Domain(), q, []keys.Public{a.Deed.Issuer})
		if errors.Is(err, wire.NotFound) || err == nil && v.Owner.Root != a.Owner.Root {
			return d.revise(a, nil)
		}
		return ctx.Err()
	})
}
