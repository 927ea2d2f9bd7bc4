package wire

import (
	"time"

	"example.org/ums/keys"
	"example.org/ums/target"
)

// The operations on who is online. None of them writes to a disk.
var (
	// Attend takes, renews or gives up a seat in a target that the caller may
	// list. A device's agent passes it on to the first home that answers.
	Attend = Op[Attendance, Nothing]{"attend", prompt}
	// Present returns a page of the leases in a target, from that same home.
	Present = Op[PresentRequest, Presence]{"present", prompt}
	// Cast passes items of an unstored target to those who listen now: from a
	// device to its agent, from there to the home, and from the home to each other
	// agent with a listener. The reply says that the home took them, and no more.
	Cast = Op[CastRequest, Nothing]{"cast", prompt}
	// Listen returns what has been cast to a seat, waiting a little if that is
	// nothing. It fails with [NotFound] once the seat is gone.
	Listen = Op[ListenRequest, Heard]{"listen", quick}
)

// prompt is the patience for what is of no use when late.
const prompt = 15 * time.Second

// SeatTerm is how long a seat lasts unless it is renewed.
const SeatTerm = 30 * time.Second

// Session is chosen at random by a device, for one stay in one target.
type Session [16]byte

// Attendance says what a seat is for. With neither Lease nor Listen, it is given up.
type Attendance struct {
	// Listing has the grant that the caller's agent shows to a home elsewhere.
	Listing `cbor:"1,keyasint"`
	Session Session `cbor:"2,keyasint"`
	// Lease is shown to the target's readers.
	Lease target.SealedLease `cbor:"3,keyasint,omitempty"`
	// Listen asks for what is cast from now on.
	Listen bool `cbor:"4,keyasint,omitempty"`
}

// PresentRequest names a target as [Attendance] does, and a page.
type PresentRequest struct {
	Listing `cbor:"1,keyasint"`
	After   uint64 `cbor:"2,keyasint,omitempty"`
}

// Presence is a page of leases. Next is where the next page starts, or zero.
type Presence struct {
	Leases []target.SealedLease `cbor:"1,keyasint,omitempty"`
	Next   uint64               `cbor:"2,keyasint,omitempty"`
}

// CastRequest carries up to [MaxItems] posts to one target.
type CastRequest struct {
	Target target.ID     `cbor:"1,keyasint"`
	Home   keys.Domain   `cbor:"2,keyasint"`
	Items  []target.Item `cbor:"3,keyasint"`
}

// ListenRequest names a seat. After is the Next of the last reply, or zero.
type ListenRequest struct {
	Target  target.ID `cbor:"1,keyasint"`
	Session Session   `cbor:"2,keyasint"`
	After   uint64    `cbor:"3,keyasint,omitempty"`
}

// Heard is what has come for a seat. Next counts all that has, up to the last of
// Items, so a listener can tell how much it was too slow for.
type Heard struct {
	Items []target.Item `cbor:"1,keyasint,omitempty"`
	Next  uint64        `cbor:"2,keyasint,omitempty"`
}
