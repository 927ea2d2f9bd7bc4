package notes

import (
	"context"
	"maps"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/notebook"
	"example.org/ums/ta/wire"
)

// attendance keeps the notes in a pigeonhole for the device that waits there.
type attendance struct {
	account keys.Name
	until   time.Time
	// bell is closed, and replaced, when a note comes.
	bell chan struct{}
}

// attend returns the bell of a pigeonhole, which must be the account's.
func (d *Desk) attend(account keys.Name, in wire.Pigeonhole) <-chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	a := d.attended[in]
	if a == nil {
		a = &attendance{account: account, bell: make(chan struct{})}
		d.attended[in] = a
	}
	a.until = time.Now().Add(wire.AttendTerm)
	return a.bell
}

func (d *Desk) ring(in wire.Pigeonhole) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if a := d.attended[in]; a != nil {
		close(a.bell)
		a.bell = make(chan struct{})
	}
}

// release ends some attendances, and tells the devices that can now collect.
func (d *Desk) release(ended func(wire.Pigeonhole, *attendance) bool) {
	var accounts []keys.Name
	d.mu.Lock()
	maps.DeleteFunc(d.attended, func(in wire.Pigeonhole, a *attendance) bool {
		if !ended(in, a) {
			return false
		}
		accounts = append(accounts, a.account)
		return true
	})
	d.mu.Unlock()
	for _, account := range accounts {
		d.Wake(account)
	}
}

// Attend carries out [wire.AttendNotes].
func (d *Desk) Attend(ctx context.Context, account keys.Name, in wire.Pigeonhole) ([]wire.KeptNote, error) {
	owner, err := intake.ReadNotes(d.Store, func(b notebook.Book) (keys.Name, error) { return b.Owner(in), nil })
	if err != nil {
		return nil, err
	} else if owner != account {
		return nil, wire.NotFound.Errorf("you have no such pigeonhole")
	}
	ctx, cancel := context.WithTimeout(ctx, wire.AttendTerm/2)
	defer cancel()
	bell := d.attend(account, in)
	waiting := func(b notebook.Book) ([]wire.KeptNote, error) { return b.Waiting(account, in), nil }
	if page, err := intake.ReadNotes(d.Store, waiting); err != nil || len(page) > 0 {
		return page, err
	}
	select {
	case <-bell:
		return intake.ReadNotes(d.Store, waiting)
	case <-ctx.Done():
		return nil, nil
	}
}

// Leave carries out [wire.LeaveNotes].
func (d *Desk) Leave(_ context.Context, account keys.Name, left wire.Pigeonhole) (wire.Nothing, error) {
	d.release(func(in wire.Pigeonhole, a *attendance) bool { return in == left && a.account == account })
	return wire.Nothing{}, nil
}

// unattended returns the pigeonholes whose notes are for the inbox.
func (d *Desk) unattended(b notebook.Book, account keys.Name) []wire.Pigeonhole {
	filled := b.Filled(account)
	if len(filled) == 0 {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.DeleteFunc(filled, func(in wire.Pigeonhole) bool { return d.attended[in] != nil })
}

// Waiting carries out [wire.Notes].
func (d *Desk) Waiting(_ context.Context, account keys.Name, _ wire.Nothing) ([]wire.KeptNote, error) {
	return intake.ReadNotes(d.Store, func(b notebook.Book) ([]wire.KeptNote, error) {
		return b.Waiting(account, d.unattended(b, account)...), nil
	})
}
