package live

import (
	"cmp"
	"context"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/replica"
)

// maxPages is more than an honest home has.
const maxPages = 64

// Attendee is someone who is online in a target, on any number of devices.
type Attendee struct {
	Address keys.Address
	Trust   people.Trust
}

// Present returns those who hold a lease in a target, in order of address. It
// passes over any lease that is forged, lapsed, or from someone who is blocked.
func Present(ctx context.Context, d *device.Device, t replica.Held) ([]Attendee, error) {
	signers, err := leaseholders(ctx, d, t)
	if err != nil {
		return nil, err
	}
	judged, err := d.Judge(ctx, signers)
	var all []Attendee
	for c, trust := range judged {
		all = append(all, Attendee{c.Address, trust})
	}
	slices.SortFunc(all, func(a, b Attendee) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Trust, b.Trust))
	})
	return slices.Compact(all), err
}

func leaseholders(ctx context.Context, d *device.Device, t replica.Held) (signers []keys.Certificate, err error) {
	var request wire.PresentRequest
	if request.Listing, err = listing(d, t); err != nil {
		return nil, err
	}
	for range maxPages {
		page, err := wire.Present.Call(ctx, d.Home, request)
		if err != nil {
			return nil, err
		}
		for _, lease := range page.Leases[:min(len(page.Leases), wire.MaxItems)] {
			if signer, err := t.OpenLease(lease, d.Self.Now()); err == nil {
				signers = append(signers, signer)
			}
		}
		if request.After = page.Next; page.Next == 0 {
			break
		}
	}
	return signers, nil
}
