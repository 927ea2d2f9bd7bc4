package wire

import (
	"example.org/ums/contentlist"
	"example.org/ums/keys"
	"example.org/ums/ta/wire/record"
)

// The operations among the members of the directory. An arc is the first byte of a key.
var (
	// RingPut asks an owner to admit a record. It answers once the record is on its
	// disk, and no copy that it allowed can hide the record.
	RingPut = Op[record.Leased, RingStored]{"ring-put", quick}
	// RingRead asks an owner for a page of what it has, shown to readers or not.
	RingRead = Op[RingQuery, RingPage]{"ring-read", quick}
	// RingMend gives an owner up to [RingBatch] records that were admitted elsewhere.
	RingMend = Op[[]record.Leased, Nothing]{"ring-mend", quick}
	// RingSurvey asks a member what it has of some arcs.
	RingSurvey = Op[RingArcs, RingHoldings]{"ring-survey", quick}
	// RingCompare carries one round of comparing the content lists of an arc.
	RingCompare = Op[RingRound, []byte]{"ring-compare", quick}
	// RingFetch returns those that the member has of up to [RingBatch] records.
	RingFetch = Op[[]contentlist.ID, []record.Leased]{"ring-fetch", quick}
	// RingRecall tells a member to drop its copy of a query's answer.
	RingRecall = Op[record.Query, Nothing]{"ring-recall", quick}
)

// RingBatch is as many of the largest records as fit one message.
const RingBatch = 32

// Vote is an owner's word that its answer may count towards a quorum. It lists the
// key's owners as that one sees them, and only equal votes add up. An empty one is none.
type Vote []keys.Domain

// RingStored is an owner's answer to a put.
type RingStored struct {
	Vote Vote `cbor:"1,keyasint,omitempty"`
	// Newer is the record with a later serial that the slot holds instead.
	Newer *record.Leased `cbor:"2,keyasint,omitempty"`
}

// RingQuery asks for the slots that match a query, in order of signer and then nonce.
type RingQuery struct {
	Query record.Query `cbor:"1,keyasint"`
	// After is the last slot of the page before.
	After record.Slot `cbor:"2,keyasint,omitzero"`
	// Copy, with the first page, asks to be told of the next put that changes the answer.
	Copy bool `cbor:"3,keyasint,omitempty"`
}

// RingPage is a part of an owner's answer to a query.
type RingPage struct {
	Vote    Vote            `cbor:"1,keyasint,omitempty"`
	Records []record.Leased `cbor:"2,keyasint,omitempty"`
	More    bool            `cbor:"3,keyasint,omitempty"`
	// Copy grants what the query's Copy asked for.
	Copy bool `cbor:"4,keyasint,omitempty"`
}

// RingArcs names arcs, in ascending order.
type RingArcs struct {
	Arcs []byte `cbor:"1,keyasint,omitempty"`
	// Arriving says that the caller is about to vote on them, and does not know what
	// copies of their answers there are.
	Arriving bool `cbor:"2,keyasint,omitempty"`
}

// RingHoldings is what a member has of the arcs that it was asked about.
type RingHoldings struct {
	// View is the hash of its list of members.
	View    keys.Hash `cbor:"1,keyasint"`
	Digests []Digest  `cbor:"2,keyasint,omitempty"`
}

// RingRound is a message of package contentlist, about the list of one arc.
type RingRound struct {
	Arc     byte   `cbor:"1,keyasint"`
	Message []byte `cbor:"2,keyasint"`
}
