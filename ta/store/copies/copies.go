package copies

import (
	"errors"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// HasAll reports whether all of some entries are in their lists here.
func HasAll(s *store.Store, ids []target.EntryID) (bool, error) {
	return store.Read(s, func(tx *tables.Tx) (bool, error) {
		return !slices.ContainsFunc(ids, func(id target.EntryID) bool { return !tables.Entries.Has(tx.Tx, id[:]) }), nil
	})
}

// Copy is a target with what another replica needs to be told of it.
type Copy struct {
	*tables.Target
	// Grant is one that is in force, by which a user here follows it.
	Grant   *target.Grant
	Readers int
	// List is nil if none is kept here.
	List *wire.Digest
	// Unvouched is set if a cached list has posts that are [Unvouched].
	Unvouched bool
}

// Listing returns how this agent names the list to another.
func (c Copy) Listing() wire.Listing { return wire.Listing{Target: c.Charter.ID(), Grant: c.Grant} }

// Of returns a target that is here, kept or cached.
func Of(s *store.Store, id target.ID) (Copy, error) {
	return store.Read(s, func(tx *tables.Tx) (c Copy, err error) {
		if c.Target, err = tx.Target(id); err != nil {
			return c, err
		}
		c.Readers = tables.Followers.Count(tx.Tx, kv.Range{Prefix: id[:]})
		for _, name := range tables.Followers.Scan(tx.Tx, kv.Range{Prefix: id[:]}) {
			if f, _ := tables.Follows.Get(tx.Tx, tables.FollowKey(name, id)); f.Grant != nil && f.Grant.InForce(&c.Charter, tx.Now) {
				c.Grant = f.Grant
				break
			}
		}
		if tx.KeepsList(c.Target, replication.Tick) {
			summary, err := tx.Lists.Of(id).Summary()
			c.List, c.Unvouched = new(wire.Digest(summary)), !c.Kept() && tables.Unvouched.Any(tx.Tx, id[:])
			return c, err
		}
		return c, nil
	})
}

// Shared returns the targets that other agents keep: those kept here too, and
// those that users here follow by a grant.
func Shared(s *store.Store) (map[target.ID]bool, error) {
	return store.Read(s, func(tx *tables.Tx) (map[target.ID]bool, error) {
		shared := map[target.ID]bool{}
		for key := range tables.Replicated.ScanKeys(tx.Tx, kv.Range{}) {
			shared[target.ID(key)] = true
		}
		for _, f := range tables.Follows.Scan(tx.Tx, kv.Range{}) {
			if f.Grant != nil {
				shared[f.Target] = true
			}
		}
		return shared, nil
	})
}

// Bodiless returns the entries of a target whose large bodies are not here,
// newest first.
func Bodiless(s *store.Store, id target.ID) ([]target.EntryID, error) {
	return store.Read(s, func(tx *tables.Tx) ([]target.EntryID, error) {
		found := slices.DeleteFunc(tx.Listed(id), func(entryID target.EntryID) bool {
			e, _ := tables.Entries.Get(tx.Tx, entryID[:])
			return len(e.Entry.Box) == 0 || e.Entry.Pointer.Size <= tism.MaxSmall || tables.Whole.Has(tx.Tx, e.Entry.Pointer.TISM[:])
		})
		slices.Reverse(found)
		return found, nil
	})
}

// Acquaint replaces the other carriers that are remembered of a target.
type Acquaint struct {
	Target   target.ID
	Carriers []keys.Domain
}

// Apply implements [store.Command].
func (c Acquaint) Apply(tx *tables.Tx) (wire.Nothing, error) {
	t, err := tx.Target(c.Target)
	if err == nil {
		t.Carriers = c.Carriers
		tx.PutTarget(t)
	}
	return wire.Nothing{}, err
}

// Take is [Merge] for items that come from a named agent. Unless that is another
// keeper of the target, no home may have admitted them yet, so each must pass the
// rules of admission and fit without a quota's grace.
type Take struct {
	Target target.ID
	From   keys.Domain
	Items  []target.Item
}

// Apply reports whether an item was passed over that may be taken later.
func (c Take) Apply(tx *tables.Tx) (deferred bool, _ error) {
	t, err := tx.Target(c.Target)
	if err != nil || !tx.KeepsList(t, replication.Received) {
		return false, err
	}
	vouched := c.From != tx.Domain && t.Vouches(c.From)
	var full error // Once the cache has refused an item, only removals are tried.
	for _, item := range c.Items {
		if full != nil && item.Entry.Pointer != nil {
			continue
		}
		if !vouched {
			if err := wouldAdmit(tx, t, item); err != nil {
				deferred = deferred || !wire.Final(err)
				continue
			}
		}
		before := len(tx.Changes.Entries)
		if err := tx.Merge(t, item, tables.FromReplica); errors.Is(err, tables.ErrNoTurn) {
			full = err
		} else if err != nil {
			return false, err
		}
		if len(tx.Changes.Entries) == before {
			continue
		}
		arrived := &tx.Changes.Entries[before]
		if arrived.From = c.From; !vouched && !t.Kept() && item.Entry.Pointer != nil {
			tables.Unvouched.Put(tx.Tx, tables.EntryKey(c.Target, arrived.Entry), kv.Mark{})
		}
	}
	return deferred, full
}

func wouldAdmit(tx *tables.Tx, t *tables.Target, item target.Item) error {
	if err := target.Admit(&t.Charter, item, tx.Now); err != nil {
		return wire.Refusal(err)
	}
	if tx.BarsRemoval(t, item.Entry.Header) {
		return wire.Closed.Wrap(target.ErrClosed)
	}
	if err := tx.CheckBar(item.Entry.Header); err != nil {
		return err
	}
	// A retraction comes ahead of its victim. Only where that could follow is it
	// sure not to be a way of filling a closed target.
	if item.Entry.Retracts != nil && t.Charter.Policy.Phase != target.Open && !tables.Entries.Has(tx.Tx, item.Entry.Victims()[0][:]) {
		return wire.Closed.Wrap(target.ErrClosed)
	}
	if a := tx.Arrive(t, item); a != nil && t.Kept() && !tx.FreesRoom(item.Entry.Header) {
		return tx.Afford(a.Payer, tx.Cost(a), tables.Ordinary, tables.Recipients)
	}
	return nil
}
