package wire

import (
	"time"

	"example.org/ums/tism/filter"
)

// The operations by which devices use the router. None of them writes to a disk.
var (
	// Register opens a session or renews it, and replaces all that it asks of the
	// router. The reply says whether the whole tree routes to it yet, after waiting
	// a little for that.
	Register = Op[Interests, bool]{"route-register", quick}
	// Poll renews a session and returns what has come for it, waiting a little if
	// that is nothing. It fails with [NotFound] once the session is gone.
	Poll = Op[PollRequest, Tidings]{"route-poll", quick}
	// Hangup ends a session. What was relayed to it and has no response goes to its account.
	Hangup = Op[Session, Nothing]{"route-leave", quick}
	// Emit sends an event to the subscriptions that it matches.
	Emit = Op[Publication, Nothing]{"route-event", quick}
	// Inquire sends a query, once, to the offers that it reaches. It fails with
	// [NotFound] if the session is gone.
	Inquire = Op[Inquiry, Nothing]{"route-query", quick}
	// Retrace carries sealed bytes along a trail, and returns the response from its
	// end. It fails with [NotFound] if nobody is there any more, with [Expired] if the
	// trail is too old, and otherwise with a kind that may pass. No error names a domain.
	// After one that may pass, the bytes may or may not have arrived.
	Retrace = Op[Missive, []byte]{"relay", RelayPatience + 15*time.Second}
	// Respond gives the response to something that was relayed to a session.
	Respond = Op[Response, Nothing]{"relay-respond", quick}
)

const (
	// SessionTerm is how long a session lasts unless it is renewed.
	SessionTerm = 20 * time.Second
	// RelayPatience is how long the end of a trail has to respond. A session whose
	// device has died lapses within it.
	RelayPatience = 30 * time.Second
	// TrailTerm is how long a trail leads back.
	TrailTerm = 31 * 24 * time.Hour

	// MaxRelayed bounds the sealed bytes of a [Missive] and of a [Response].
	MaxRelayed = 320 << 10
	// MaxInterests bounds a session's subscriptions and its offers, each.
	MaxInterests = 64
	// MaxStanding bounds its standing queries.
	MaxStanding = 16
)

// Interests is all that a session asks of the router.
type Interests struct {
	Session Session `cbor:"1,keyasint"`
	// Version grows with each change, so that a late repeat undoes nothing.
	Version       uint64          `cbor:"2,keyasint,omitempty"`
	Subscriptions []filter.Filter `cbor:"3,keyasint,omitempty"`
	Offers        []filter.Filter `cbor:"4,keyasint,omitempty"`
	// Standing has queries that also go to later offers. The agent lays their trails.
	Standing []Query `cbor:"5,keyasint,omitempty"`
}

// Bookmark is a place in all that has come for a session.
type Bookmark struct {
	// Opening is chosen at random each time that an agent opens the session. With
	// another than the present one, a bookmark stands for the start.
	Opening uint64 `cbor:"1,keyasint,omitempty"`
	Count   uint64 `cbor:"2,keyasint,omitempty"`
}

// PollRequest confirms what a session has had.
type PollRequest struct {
	Session Session  `cbor:"1,keyasint"`
	After   Bookmark `cbor:"2,keyasint"`
	// Busy asks for nothing but the renewal.
	Busy bool `cbor:"3,keyasint,omitempty"`
}

// Tidings is what has come for a session, in order.
type Tidings struct {
	Items []Tiding `cbor:"1,keyasint,omitempty"`
	Next  Bookmark `cbor:"2,keyasint"`
	// Missed counts the events and queries for which there was no room, since the opening.
	Missed uint64 `cbor:"3,keyasint,omitempty"`
}

// Tiding has one of its fields.
type Tiding struct {
	Event   *Publication `cbor:"1,keyasint,omitempty"`
	Query   *Query       `cbor:"2,keyasint,omitempty"`
	Relayed *Relayed     `cbor:"3,keyasint,omitempty"`
	// Ended names a standing query that has been taken back.
	Ended *FlightID `cbor:"4,keyasint,omitempty"`
}

// Inquiry is a query from a session, to which the trail that the agent lays leads.
type Inquiry struct {
	Session Session `cbor:"1,keyasint"`
	Query   Query   `cbor:"2,keyasint"`
}

// Missive is sealed bytes on their way along a trail.
type Missive struct {
	To Trail `cbor:"1,keyasint"`
	// From is the way back, between agents. A device gives the Session to which that
	// should lead, or none for no way back.
	From    *Trail  `cbor:"2,keyasint,omitempty"`
	Session Session `cbor:"3,keyasint,omitzero"`
	Sealed  []byte  `cbor:"4,keyasint"`
}

// Relayed is a [Missive] at the end of its trail. Its sender waits for a [Response].
type Relayed struct {
	Number uint64 `cbor:"1,keyasint"`
	From   Trail  `cbor:"2,keyasint"`
	Sealed []byte `cbor:"3,keyasint"`
}

// Response goes back to the sender of what was [Relayed].
type Response struct {
	Session Session `cbor:"1,keyasint"`
	Number  uint64  `cbor:"2,keyasint"`
	Sealed  []byte  `cbor:"3,keyasint,omitempty"`
	// Declined passes the missive to the account, as if the session had gone.
	Declined bool `cbor:"4,keyasint,omitempty"`
}
