// Package quest is the conversation between one who asks and the sources that the
// query reaches. Agents relay it, and can read none of it.
//
// A source seals each [Reply] to the query's one-time key. A reply carries a
// [Channel] that is good for that query alone, over which the asker sends each
// [Request]. Nothing in either names a person, a device or a domain.
//
// [Serve] is the source's side, and [Ask] the asker's.
package quest

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"iter"
	"strings"

	"example.org/ums/tism/filter"
)

// Source is what an offer answers from. It must be safe for concurrent use.
type Source interface {
	// Offers returns the filters by which queries find the source. Each query that
	// a record matches, and has the attributes for, must reach one of them: see
	// [filter.Summary].
	Offers() []filter.Filter
	// Find yields the records that match a query. Once ctx ends it should yield
	// what it has at hand and return, as the asker will wait no longer.
	Find(ctx context.Context, query filter.Filter) iter.Seq[Record]
	// Changed returns a channel that receives, or is closed, when the records have
	// changed. It is called anew after each signal. It is nil if they never change.
	Changed() <-chan struct{}
}

// Files is a source whose records have content.
type Files interface {
	Source
	// ReadFile fills piece from an offset in the file with a hash, or fails.
	// Only the kind of its error reaches the asker.
	ReadFile(ctx context.Context, sum [sha256.Size]byte, offset int64, piece []byte) error
}

// Record is one thing that a source has.
type Record struct {
	Attrs filter.Attrs `cbor:"1,keyasint"`
	// File is set if there is content to fetch.
	File *File `cbor:"2,keyasint,omitempty"`
}

// File describes content. To an asker, all of it is a stranger's claim.
type File struct {
	Name   string            `cbor:"1,keyasint"`
	Size   int64             `cbor:"2,keyasint"`
	SHA256 [sha256.Size]byte `cbor:"3,keyasint"`
}

const maxFileName = 1024

func (r Record) check() error {
	if f := r.File; f != nil && (f.Size < 0 || len(f.Name) > maxFileName) {
		return errors.New("a file's name or size is out of bounds")
	}
	// Whoever asks by hash must get the file that has it.
	if claimed, ok := r.Attrs["sha256"]; ok && r.File != nil && !strings.EqualFold(claimed.String(), hex.EncodeToString(r.File.SHA256[:])) {
		return errors.New("the attribute sha256 is not the file's hash in hexadecimal")
	}
	return r.Attrs.Check()
}
