package wire

import (
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Sync returns what has happened, since a cursor, in all of an account's targets
// and to its posts.
var Sync = Op[SyncRequest, Feed]{"sync", quick}

// Cursor is a point in an agent's history. The zero one is the start.
type Cursor struct {
	Seq uint64 `cbor:"1,keyasint,omitempty"`
	// Hash runs over all events up to Seq, so a history that was put back from
	// a backup and has grown again cannot pass for the one that was lost.
	Hash [16]byte `cbor:"2,keyasint,omitzero"`
}

// SyncRequest says how far a device has come.
type SyncRequest struct {
	Cursor Cursor `cbor:"1,keyasint"`
	// Witnesses are up to [MaxItems] points at which changes of its own were
	// confirmed, and which no sync has checked yet.
	Witnesses []Cursor `cbor:"2,keyasint,omitempty"`
	// Refresh first has the agent ask the homes of foreign targets for news.
	Refresh bool `cbor:"3,keyasint,omitempty"`
	// Except has up to [MaxItems] targets whose entries the feed is to pass over.
	// Their charters still come.
	Except []target.ID `cbor:"4,keyasint,omitempty"`
}

// Feed is one page of events, in order of arrival.
type Feed struct {
	Events []Event `cbor:"1,keyasint,omitempty"`
	Cursor Cursor  `cbor:"2,keyasint"`
	More   bool    `cbor:"3,keyasint,omitempty"`
	// Diverged says that the cursor or a witness is not in the agent's
	// history. The device takes the new cursor and reconciles every list.
	Diverged bool `cbor:"4,keyasint,omitempty"`
	// Direct lists followed targets of which the agent keeps no copy. The
	// device reconciles those itself, through the agent.
	Direct []Direct `cbor:"5,keyasint,omitempty"`
	// Stale lists followed targets whose homes could not be asked.
	Stale []Stale `cbor:"6,keyasint,omitempty"`
	// Endpoints are where the agent can be reached now.
	Endpoints []string `cbor:"7,keyasint,omitempty"`
	// Now is the agent's time.
	Now tism.Time `cbor:"8,keyasint"`
	// Notes says that [Notes] has some, or that an offer is stale.
	Notes bool `cbor:"12,keyasint,omitempty"`
	// Moves counts the account's, for a device that has slept through a move and a move back.
	Moves int `cbor:"13,keyasint,omitempty"`
	// Losses are for the device to [Supply], if it can.
	Losses []Loss `cbor:"20,keyasint,omitempty"`
}

// Event has exactly one field set.
type Event struct {
	Item    *target.Item    `cbor:"1,keyasint,omitempty"`
	Charter *target.Charter `cbor:"2,keyasint,omitempty"`
	Outcome *Outcome        `cbor:"3,keyasint,omitempty"`
	// Followed is a target whose earlier entries the device should reconcile.
	Followed *target.ID `cbor:"4,keyasint,omitempty"`
}

// Direct is a target to be read at its homes.
type Direct struct {
	Target target.ID `cbor:"1,keyasint"`
	// Homes are those that answer, the best first. None stands for all.
	Homes []keys.Domain `cbor:"2,keyasint,omitempty"`
}

// Stale says why a target may be out of date.
type Stale struct {
	Target target.ID `cbor:"1,keyasint"`
	Reason Error     `cbor:"2,keyasint"`
}
