package wire

import (
	"errors"
	"time"

	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// The operations of a device on the directory.
var (
	// PutRecord has the agent lease a record, and returns when the lease ends, once a
	// write quorum has it on disk. After an error the record may yet be found.
	PutRecord = Op[RecordOrder, tism.Time]{"dir-put", quick}
	// GetRecords returns one page of the values that stand, as a read quorum has them.
	GetRecords = Op[RecordQuery, RecordPage]{"dir-get", quick}
	// KeptRecords returns one page of what the agent renews for the account, after the slot given.
	KeptRecords = Op[record.Slot, []KeptRecord]{"dir-kept", quick}
	// ReleaseRecord has the agent stop renewing the account's record in a slot, if it does.
	ReleaseRecord = Op[record.Slot, Nothing]{"dir-release", quick}
)

// The bounds on an account's records.
const (
	// AccountShare bounds what it has under one key in one form, removals included. A record
	// counts as its value and 512 bytes. It is half of what the owners allow its agent.
	AccountShare = 256 << 10
	// MaxKeptRecords is how many its agent renews.
	MaxKeptRecords = 1000
	// MinKeptTTL is the shortest time to live of one of those.
	MinKeptTTL = time.Minute
	// MaxRecordMemo bounds [RecordOrder.Memo].
	MaxRecordMemo = 2048
)

// RecordOrder is a record, and how long it is to last. Unless it is immutable, it must
// name the agent as its keeper. If the agent renews an earlier one in its slot, that stops.
type RecordOrder struct {
	Record record.Record `cbor:"1,keyasint"`
	// TTL is the length of a lease. A removal needs none.
	TTL time.Duration `cbor:"2,keyasint,omitempty"`
	// Keep has the agent renew it until it is removed or replaced, or reaches its own bound.
	Keep bool `cbor:"3,keyasint,omitempty"`
	// Shared says that it can be removed through another agent. This one then gives it up
	// after [record.MaxTTL] without a renewal, since it may have missed a removal.
	Shared bool `cbor:"4,keyasint,omitempty"`
	// Memo is kept with it for the account's devices, and goes nowhere else.
	Memo []byte `cbor:"5,keyasint,omitempty"`
}

// Check verifies the record, and holds the order to its bounds.
func (o RecordOrder) Check() error {
	switch err := o.Record.Verify(); {
	case errors.Is(err, record.ErrTooLarge):
		return TooLarge.Wrap(err)
	case err != nil:
		return Invalid.Wrap(err)
	case len(o.Memo) > MaxRecordMemo:
		return TooLarge.Errorf("a record's memo may have %d bytes", MaxRecordMemo)
	case o.Record.Removed:
		return nil
	case o.TTL > record.MaxTTL:
		return TooLarge.Errorf("the time to live is past the directory's limit of %d days; a value that is kept lasts longer", record.MaxTTL/(24*time.Hour))
	case o.TTL < time.Second:
		return Invalid.Errorf("the time to live must be a second or more")
	case o.Keep && o.TTL < MinKeptTTL:
		return Invalid.Errorf("the time to live of a value that is kept must be a minute or more")
	}
	return nil
}

// KeptRecord is an order that an agent goes on carrying out.
type KeptRecord struct {
	RecordOrder `cbor:"1,keyasint"`
	// Expires is the end of the latest lease that was confirmed, if any.
	Expires tism.Time `cbor:"2,keyasint,omitempty"`
}

// RecordQuery asks for a page of records.
type RecordQuery struct {
	record.Query `cbor:"1,keyasint"`
	// After is the Next of the page before, if any.
	After *RecordCursor `cbor:"2,keyasint,omitempty"`
}

// RecordCursor is a place in an answer.
type RecordCursor struct {
	Slot record.Slot `cbor:"1,keyasint"`
	// Answer lets the agent go on with what it has read, if it still has that.
	Answer record.Nonce `cbor:"2,keyasint"`
}

// RecordPage has records in the order of their slots. It may be empty and not the last.
type RecordPage struct {
	Records []record.Leased `cbor:"1,keyasint,omitempty"`
	// Next is set unless this page is the last.
	Next *RecordCursor `cbor:"2,keyasint,omitempty"`
	// Now is the agent's time.
	Now tism.Time `cbor:"3,keyasint"`
}

// DirectoryStatus is what an agent has of the directory.
type DirectoryStatus struct {
	// Records counts those that it holds as a replica. They take Used bytes of Size.
	Records int   `cbor:"1,keyasint" json:"records"`
	Used    int64 `cbor:"2,keyasint" json:"used"`
	Size    int64 `cbor:"3,keyasint" json:"size"`
	// Kept counts those that it renews.
	Kept int `cbor:"4,keyasint" json:"kept"`
	// Members includes the agent. Of the Arcs that fall to it, it is Behind with some. All
	// three are zero unless it is serving.
	Members int `cbor:"5,keyasint" json:"members"`
	Arcs    int `cbor:"6,keyasint" json:"arcs"`
	Behind  int `cbor:"7,keyasint" json:"behind"`
	// Copies counts the answers to much-read queries that it has at hand.
	Copies int `cbor:"8,keyasint" json:"copies"`
}
