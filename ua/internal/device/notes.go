package device

import (
	"context"
	"errors"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/uplink"
)

// Notes is how a device deals with questions and answers. Package about has both halves.
type Notes struct {
	// Collect is called when the feed says that notes wait.
	Collect func(context.Context, *Device) error
	// Carry tries a delivery to an anonymous recipient.
	Carry func(context.Context, *Device, outbox.Delivery, *tism.TISM) error
}

// collect fails only if the agent cannot be talked to. Mail does not wait for notes.
func (d *Device) collect(ctx context.Context) error {
	if d.Notes.Collect == nil {
		return nil
	}
	// What a note says of a member is judged by a roster that is up to date.
	if err := d.sift(ctx); err != nil {
		return err
	}
	if err := d.openAll(ctx); err != nil {
		return err
	}
	err := d.Notes.Collect(ctx, d)
	if CutOff(err) {
		return err
	}
	d.Warn(err)
	return nil
}

// findAnonymous says why no way leads to such a recipient, if none does.
func (d *Device) findAnonymous(ctx context.Context, r outbox.Recipient) error {
	id, err := r.Note()
	if err == nil {
		_, err = wire.FindNote.Call(ctx, d.Home, id)
	}
	return err
}

// relay tries each delivery to an anonymous recipient, once in a pass and in order.
func (f *flushing) relay(ctx context.Context) error {
	if f.relayed || f.Notes.Carry == nil {
		return nil
	}
	f.relayed = true
	type job struct {
		outbox.Delivery
		message *tism.TISM
	}
	jobs, err := Peek(f.Device, func(s Tx) (jobs []job) {
		for each := range s.Wayless() {
			if each.Recipient().Anonymous() {
				message, _ := s.TISM(each.Message)
				jobs = append(jobs, job{each, message})
			}
		}
		return jobs
	})
	stalls := map[string]error{}
	for i := 0; i < len(jobs) && err == nil; i++ {
		j := jobs[i]
		failure := stalls[j.Mailbox]
		if failure == nil {
			failure = f.Notes.Carry(ctx, f.Device, j.Delivery, j.message)
		}
		if failure != nil && (ctx.Err() != nil || errors.Is(failure, uplink.ErrOffline) || errors.Is(failure, wire.Denied)) {
			return failure
		}
		if !wire.Final(failure) {
			stalls[j.Mailbox] = failure
		}
		err = f.Apply(func(s Tx) { s.Relayed(j.Delivery, failure) })
	}
	return err
}
