package presence

import (
	"cmp"
	"context"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/wire"
)

// maxProbes bounds the requests to homes that are down, while another will do.
const maxProbes = 1024

// others sorts the homes other than this agent by whether they answered last time.
func (d *Desk) others(homes []keys.Domain) (up, down []keys.Domain) {
	for _, home := range homes {
		switch {
		case home == d.Domain:
		case d.Peers.Down(home):
			down = append(down, home)
		default:
			up = append(up, home)
		}
	}
	return up, down
}

// tellHomes passes an attendance to every home, so that the loss of one loses no
// seat, and agents that reach different ones still see each other. One that agrees
// is enough. Those that are down are waited for only if none other has agreed.
func (d *Desk) tellHomes(ctx context.Context, homes []keys.Domain, a wire.Attendance) error {
	up, down := d.others(homes)
	agreed, trouble := d.tell(ctx, up, a)
	if !agreed && !slices.Contains(homes, d.Domain) {
		if agreed, err := d.tell(ctx, down, a); !agreed {
			return cmp.Or(trouble, err)
		}
		return nil
	}
	if len(down) > 0 && d.probes.TryAcquire(1) {
		d.work.Go(func() {
			defer d.probes.Release(1)
			_, _ = d.tell(d.ctx, down, a) // The next renewal tries again.
		})
	}
	return nil
}

// tell asks some homes at once, and returns whether any agreed, and a refusal.
func (d *Desk) tell(ctx context.Context, homes []keys.Domain, a wire.Attendance) (agreed bool, trouble error) {
	answers := make(chan error)
	for _, home := range homes {
		go func() {
			_, err := peers.Ask(ctx, d.Peers, home, wire.Attend, a)
			answers <- err
		}()
	}
	for range homes {
		err := <-answers
		agreed, trouble = agreed || err == nil, cmp.Or(trouble, err)
	}
	return agreed, trouble
}

// askHomes returns the leases that this agent has as a home, or else those of the
// first home to answer.
func (d *Desk) askHomes(ctx context.Context, homes []keys.Domain, r wire.PresentRequest) (wire.Presence, error) {
	if slices.Contains(homes, d.Domain) {
		return d.hall.present(r.Target, r.After), nil
	}
	var trouble error
	for _, home := range slices.Concat(d.others(homes)) {
		page, err := peers.Ask(ctx, d.Peers, home, wire.Present, r)
		if err == nil {
			return page, nil
		}
		trouble = cmp.Or(trouble, err)
	}
	return wire.Presence{}, trouble
}
