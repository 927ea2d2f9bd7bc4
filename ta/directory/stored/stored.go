// Package stored keeps a replica's records in the agent's store.
package stored

import (
	"cmp"
	"context"
	"slices"

	"example.org/ums/contentlist"
	"example.org/ums/keys"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/store/records"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

// step is how many records one command drops, so that mail need not wait long behind it.
const step = 200

// Records is the storage of a directory's node. Each method is as that interface says.
type Records struct {
	Store *store.Store
	// Member returns the domain of the member with a key, if there is one.
	Member func(keys.Public) keys.Domain
}

// Admit stores a put, after a short wait for its turn if need be.
func (r Records) Admit(ctx context.Context, client fair.Client, l record.Leased) error {
	_, err := records.AwaitTurn(ctx, r.Store, records.AdmitRecord{Client: client, Leased: l})
	return err
}

// Merge stores what a member passes on. Each record's keeper pays if it is a member, so that
// nobody suffers for passing on another's flood.
func (r Records) Merge(_ context.Context, from fair.Client, passed []record.Leased) error {
	var command records.MergeRecords
	for _, l := range passed {
		command = append(command, records.AdmitRecord{Client: cmp.Or(fair.Client(r.Member(l.Lease.Keeper)), from), Leased: l})
	}
	_, err := store.Do(r.Store, command)
	return err
}

// Drop forgets some records.
func (r Records) Drop(_ context.Context, ids []contentlist.ID) error {
	for some := range slices.Chunk(ids, step) {
		if _, err := store.Do(r.Store, records.DropRecords(some)); err != nil {
			return err
		}
	}
	return nil
}

// Expire forgets those whose time is up.
func (r Records) Expire(ctx context.Context, now tism.Time) error {
	for ctx.Err() == nil {
		ended, err := records.Read(r.Store, func(b recordbook.Book) ([]contentlist.ID, error) { return b.Ended(now, step), nil })
		if err != nil || len(ended) == 0 {
			return err
		}
		if err := r.Drop(ctx, ended); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Scan yields the records that match a query.
func (r Records) Scan(q record.Query, from record.Slot, yield func(record.Leased) bool) error {
	return r.view(func(b recordbook.Book) error { b.Scan(q, from, yield); return nil })
}

// Fetch returns those that it has of some records.
func (r Records) Fetch(ids []contentlist.ID) ([]record.Leased, error) {
	return records.Read(r.Store, func(b recordbook.Book) (found []record.Leased, _ error) {
		for _, id := range ids {
			if l, ok := b.Fetch(id); ok {
				found = append(found, l)
			}
		}
		return found, nil
	})
}

// List shows f the content list of an arc.
func (r Records) List(arc ring.Arc, f func(*contentlist.List) error) error {
	return r.view(func(b recordbook.Book) error { return f(b.List(arc)) })
}

func (r Records) view(f func(recordbook.Book) error) error {
	_, err := records.Read(r.Store, func(b recordbook.Book) (wire.Nothing, error) { return wire.Nothing{}, f(b) })
	return err
}
