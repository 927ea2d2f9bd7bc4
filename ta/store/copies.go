package store

import (
	"errors"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Arrived is an entry that a commit has added to a list.
type Arrived struct {
	Target target.ID
	Entry  target.EntryID
	// From is the agent that it was copied from, if it was.
	From keys.Domain
	// Origin is the agent that it says it was posted at, if it does.
	Origin keys.Domain
	// Large is set if it names a large body that it does not hold.
	Large bool
}

func (a *arrival) arrived() Arrived {
	arrived := Arrived{Target: a.item.Entry.Target, Entry: a.id, Large: a.item.TISM != nil && a.item.TISM.Large() && a.extent != withBody}
	if e := a.item.Entry; e.Pointer != nil {
		arrived.Origin = e.Pointer.Home
	} else if e.Retracts != nil {
		arrived.Origin = e.Retracts.Pointer.Home
	}
	return arrived
}

// HasAll reports whether all of some entries are in their lists here.
func (s *Store) HasAll(ids []target.EntryID) (bool, error) {
	return read(s, func(tx *tx) (bool, error) {
		return !slices.ContainsFunc(ids, func(id target.EntryID) bool { return !entries.Has(tx.Tx, id[:]) }), nil
	})
}

// Copy is a target with what another replica needs to be told of it.
type Copy struct {
	*Target
	// Grant is one that is in force, by which a user here follows it.
	Grant   *target.Grant
	Readers int
	// List is nil if none is kept here.
	List *wire.Digest
	// Unvouched is set if a cached list has posts that are [Store.Unvouched].
	Unvouched bool
}

// Listing returns how this agent names the list to another.
func (c Copy) Listing() wire.Listing { return wire.Listing{Target: c.Charter.ID(), Grant: c.Grant} }

// Copy returns a target that is here, kept or cached.
func (s *Store) Copy(id target.ID) (Copy, error) {
	return read(s, func(tx *tx) (c Copy, err error) {
		if c.Target, err = tx.target(id); err != nil {
			return c, err
		}
		c.Readers = followers.Count(tx.Tx, kv.Range{Prefix: id[:]})
		for _, name := range followers.Scan(tx.Tx, kv.Range{Prefix: id[:]}) {
			if f, _ := follows.Get(tx.Tx, followKey(name, id)); f.Grant != nil && f.Grant.InForce(&c.Charter, tx.now) {
				c.Grant = f.Grant
				break
			}
		}
		if tx.keepsList(c.Target, replication.Tick) {
			summary, err := tx.lists.Of(id).Summary()
			c.List, c.Unvouched = new(wire.Digest(summary)), !c.Kept() && unvouched.Any(tx.Tx, id[:])
			return c, err
		}
		return c, nil
	})
}

// Shared returns the targets that other agents keep: those kept here too, and
// those that users here follow by a grant.
func (s *Store) Shared() (map[target.ID]bool, error) {
	return read(s, func(tx *tx) (map[target.ID]bool, error) {
		shared := map[target.ID]bool{}
		for key := range replicated.ScanKeys(tx.Tx, kv.Range{}) {
			shared[target.ID(key)] = true
		}
		for _, f := range follows.Scan(tx.Tx, kv.Range{}) {
			if f.Grant != nil {
				shared[f.Target] = true
			}
		}
		return shared, nil
	})
}

// Followed returns the targets that an account owns or follows.
func (s *Store) Followed(name keys.Name) ([]target.ID, error) {
	return read(s, func(tx *tx) ([]target.ID, error) { return tx.followed(name), nil })
}

func (tx *tx) followed(name keys.Name) (ids []target.ID) {
	prefix := kv.Word(name)
	for key := range follows.ScanKeys(tx.Tx, kv.Range{Prefix: prefix}) {
		ids = append(ids, target.ID(key[len(prefix):]))
	}
	return ids
}

// Bodiless returns the entries of a target whose large bodies are not here,
// newest first.
func (s *Store) Bodiless(id target.ID) ([]target.EntryID, error) {
	return read(s, func(tx *tx) ([]target.EntryID, error) {
		found := slices.DeleteFunc(tx.listed(id), func(entryID target.EntryID) bool {
			e, _ := entries.Get(tx.Tx, entryID[:])
			return len(e.Entry.Box) == 0 || e.Entry.Pointer.Size <= tism.MaxSmall || whole.Has(tx.Tx, e.Entry.Pointer.TISM[:])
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

//nolint:unparam // The results are those of every [Command].
func (c Acquaint) apply(tx *tx) (wire.Nothing, error) {
	t, err := tx.target(c.Target)
	if err == nil {
		t.Carriers = c.Carriers
		tx.put(t)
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

// The result says whether an item was passed over that may be taken later.
func (c Take) apply(tx *tx) (deferred bool, _ error) {
	t, err := tx.target(c.Target)
	if err != nil || !tx.keepsList(t, replication.Received) {
		return false, err
	}
	vouched := c.From != tx.domain && t.vouches(c.From)
	var full error // Once the cache has refused an item, only removals are tried.
	for _, item := range c.Items {
		if full != nil && item.Entry.Pointer != nil {
			continue
		}
		if !vouched {
			if err := tx.wouldAdmit(t, item); err != nil {
				deferred = deferred || !wire.Final(err)
				continue
			}
		}
		before := len(tx.changes.Entries)
		if err := tx.merge(t, item, fromReplica); errors.Is(err, errNoTurn) {
			full = err
		} else if err != nil {
			return false, err
		}
		if len(tx.changes.Entries) == before {
			continue
		}
		arrived := &tx.changes.Entries[before]
		if arrived.From = c.From; !vouched && !t.Kept() && item.Entry.Pointer != nil {
			unvouched.Put(tx.Tx, removedKey(c.Target, arrived.Entry), kv.Mark{})
		}
	}
	return deferred, full
}

// vouches reports whether an agent's word is enough that an entry was admitted.
// Only a keeper is told when a former home has handed over, so only it asks one.
func (t *Target) vouches(domain keys.Domain) bool {
	return slices.Contains(t.Keepers(), domain) || t.Kept() && slices.Contains(t.Lineage.Former, domain)
}

func (tx *tx) wouldAdmit(t *Target, item target.Item) error {
	if err := target.Admit(&t.Charter, item, tx.now); err != nil {
		return wire.Refusal(err)
	}
	if tx.barsRemoval(t, item.Entry.Header) {
		return wire.Closed.Wrap(target.ErrClosed)
	}
	if err := tx.checkBar(item.Entry.Header); err != nil {
		return err
	}
	// A retraction comes ahead of its victim. Only where that could follow is it
	// sure not to be a way of filling a closed target.
	if item.Entry.Retracts != nil && t.Charter.Policy.Phase != target.Open && !entries.Has(tx.Tx, item.Entry.Victims()[0][:]) {
		return wire.Closed.Wrap(target.ErrClosed)
	}
	if a := tx.arrive(t, item); a != nil && t.Kept() && !tx.freesRoom(item.Entry.Header) {
		return tx.afford(a.payer, tx.cost(a), ordinary, recipients)
	}
	return nil
}
