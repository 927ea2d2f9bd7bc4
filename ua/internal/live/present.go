package live

import (
	"cmp"
	"context"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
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
	// Away is the text that any of those devices gives for not attending.
	Away string
}

// Present returns those who hold a lease in a target, in order of address. It
// passes over any lease that is forged, lapsed, or from someone who is blocked.
func Present(ctx context.Context, d *device.Device, t replica.Held) ([]Attendee, error) {
	leases, err := leasesIn(ctx, d, t)
	if err != nil {
		return nil, err
	}
	signers := make([]keys.Certificate, len(leases))
	for i, lease := range leases {
		signers[i] = lease.Member
	}
	judged, err := d.Judge(ctx, signers)
	var all []Attendee
	for _, lease := range leases {
		if trust, shown := judged[lease.Member]; shown {
			all = append(all, Attendee{lease.Member.Address, trust, lease.Away})
		}
	}
	slices.SortFunc(all, func(a, b Attendee) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Trust, b.Trust), cmp.Compare(b.Away, a.Away))
	})
	return slices.CompactFunc(all, func(a, b Attendee) bool { return a.Address == b.Address && a.Trust == b.Trust }), err
}

func leasesIn(ctx context.Context, d *device.Device, t replica.Held) (leases []target.Lease, err error) {
	var request wire.PresentRequest
	if request.Listing, err = listing(d, t); err != nil {
		return nil, err
	}
	open := (*target.Access).OpenLease
	if c := d.Commons(); c != nil {
		open = c.OpenLease
	}
	for range maxPages {
		page, err := wire.Present.Call(ctx, d.Home, request)
		if err != nil {
			return nil, err
		}
		for _, lease := range page.Leases[:min(len(page.Leases), wire.MaxItems)] {
			if opened, err := open(t.Access, lease, d.Self.Now()); err == nil {
				leases = append(leases, opened)
			}
		}
		if request.After = page.Next; page.Next == 0 {
			break
		}
	}
	return leases, nil
}
