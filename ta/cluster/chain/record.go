// Package chain is a cluster's log: a JetStream stream whose records are sealed, and
// each name the hash of the one before. JetStream decides their order, and takes a
// record only in the place that its writer expects.
//
// That is also how a node comes to lead. It reads to the end with a [Reader], and
// appends a claim. The place after the old leader's last record is then taken, so
// nothing that it appends afterwards is accepted, however long it was paused.
package chain

import (
	"errors"
	"fmt"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
)

var (
	// ErrBroken marks a log that does not go on from what a node has read.
	ErrBroken = errors.New("the cluster's log is damaged or forked")
	// ErrTrimmed marks a log that no longer reaches back to what a node has read.
	ErrTrimmed = errors.New("the cluster's log no longer has what this node lacks")
	// ErrOvertaken marks a record whose place another has taken.
	ErrOvertaken = errors.New("another node has taken the lead")
	// ErrNewer marks a log that only a later program may read.
	ErrNewer = errors.New("the cluster has a newer format than this umsd")
)

// Position is a place in the log, with what holds there.
type Position struct {
	Seq  uint64    `cbor:"1,keyasint"`
	Hash keys.Hash `cbor:"2,keyasint"`
	Rule `cbor:"3,keyasint"`
}

// Rule says who leads.
type Rule struct {
	// Term is the sequence number of the latest claim.
	Term uint64 `cbor:"1,keyasint"`
	// Leader is empty before the first claim, and once its maker has resigned.
	Leader string `cbor:"2,keyasint"`
	// Format is the version of the store that the claim's maker writes.
	Format int `cbor:"3,keyasint"`
}

// record is one message of the stream, inside its seal.
type record struct {
	Version keys.Version `cbor:"0,keyasint"`
	Prev    keys.Hash    `cbor:"1,keyasint"`
	Rule    Rule         `cbor:"2,keyasint"`
	// Part is a piece of the encoded items of a batch, which goes on in the next record
	// if More is set.
	Part []byte `cbor:"3,keyasint,omitempty"`
	More bool   `cbor:"4,keyasint,omitempty"`
}

func (l *Log) seal(r record) []byte { return l.cipher.Seal(codec.Encode(r), nil) }

func (p Position) next(sealed []byte, rule Rule) Position {
	return Position{p.Seq + 1, keys.Sum("cluster-record", sealed), rule}
}

// open returns the record that should follow a position.
func (l *Log) open(after Position, sealed []byte) (r record, _ error) {
	plain, err := l.cipher.Open(sealed, nil)
	if err != nil {
		return r, fmt.Errorf("%w: record %d does not fit its seal", ErrBroken, after.Seq+1)
	}
	if found := keys.VersionOf(plain); found > keys.Current {
		return r, fmt.Errorf("%w: its log has format %d, and this umsd reads format %d", ErrNewer, found, keys.Current)
	}
	if err := codec.DecodeLoose(plain, &r); err != nil {
		return r, fmt.Errorf("%w: record %d: %w", ErrBroken, after.Seq+1, err)
	}
	if r.Prev != after.Hash {
		return r, fmt.Errorf("%w: record %d does not follow the one that this node has before it", ErrBroken, after.Seq+1)
	}
	return r, nil
}
