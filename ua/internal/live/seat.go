// Package live is a device's side of what is stored nowhere: who is online in a
// target, and the posts of an unstored one.
//
// [Attend] shows the user as online, and [Present] says who is. [Cast] posts, and
// [Listen] hears. None of them writes to the device's cache or outbox.
package live

import (
	"context"
	"crypto/rand"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
)

const (
	// renewEvery lets a seat outlast one renewal that is lost.
	renewEvery = wire.SeatTerm / 3
	// leavePatience is how long stopping waits to give seats up. They lapse anyway.
	leavePatience = 2 * time.Second
	// grantTerm need only cover a request, and the error of a clock.
	grantTerm = time.Hour
)

// seat is one stay of this device in one target.
type seat struct {
	in      replica.Held
	session wire.Session
}

func newSeat(in replica.Held) seat {
	s := seat{in: in}
	rand.Read(s.session[:])
	return s
}

// listing shows the right to read a target, here and at a home elsewhere.
func listing(d *device.Device, t replica.Held) (wire.Listing, error) {
	grant, err := t.Grant(d.Self.Agent.Key, d.Self.Now().Add(grantTerm))
	return wire.Listing{Target: t.ID, Grant: &grant}, err
}

// attend takes or renews the seat for a purpose, or with none gives it up.
func (s seat) attend(ctx context.Context, d *device.Device, purpose wire.Attendance) (err error) {
	purpose.Session = s.session
	if purpose.Listing, err = listing(d, s.in); err == nil {
		_, err = wire.Attend.Call(ctx, d.Home, purpose)
	}
	return err
}

// parting returns the context in which to give seats up once ctx has ended.
func parting(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), leavePatience)
}
