package directory

import (
	"bytes"
	"cmp"
	"context"

	"example.org/ums/contentlist"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// Storage is a replica's records. It has at most one in each slot, the greatest by
// [record.Leased.Compare] that it was given, and for each arc a content list of their
// [ring.ID]s. It is given only verified records, and is called concurrently. A change is
// on disk when its call returns. Package storagetest checks all this.
type Storage interface {
	// Admit stores a put at a client's cost, and waits for its turn if it must. It
	// succeeds, and costs nothing, if the slot has the record or a greater one.
	Admit(ctx context.Context, client fair.Client, l record.Leased) error
	// Merge stores records that a member passes on, with no wait. Past a bound on the
	// whole storage it fails with [wire.Full], and may have stored some.
	Merge(ctx context.Context, from fair.Client, records []record.Leased) error
	// Drop forgets the records with these IDs. It ignores IDs that it lacks.
	Drop(ctx context.Context, ids []contentlist.ID) error
	// Expire forgets the records whose [record.Leased.KeptUntil] is now or earlier. It is
	// called often, and should write nothing if there are none.
	Expire(ctx context.Context, now tism.Time) error

	// Scan yields the records that match a query, in the order of [CompareSlots], from
	// the given slot on and including it. The zero slot is before all others. It ends
	// when yield returns false. Yield may keep a record, and does not call the storage.
	Scan(q record.Query, from record.Slot, yield func(record.Leased) bool) error
	// Fetch returns the records with these IDs, less those that it lacks.
	Fetch(ids []contentlist.ID) ([]record.Leased, error)
	// List calls f, which only reads, with the content list of an arc.
	List(arc ring.Arc, f func(*contentlist.List) error) error
}

// CompareSlots orders slots as the bytes of their key, form, signer and nonce.
func CompareSlots(a, b record.Slot) int {
	return cmp.Or(bytes.Compare(a.Key[:], b.Key[:]), cmp.Compare(a.Form, b.Form),
		bytes.Compare(a.Signer[:], b.Signer[:]), bytes.Compare(a.Nonce[:], b.Nonce[:]))
}
