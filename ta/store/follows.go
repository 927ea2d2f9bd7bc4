package store

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// maxFollows bounds the targets of others that one account follows. A sync may
// ask the home of each, and name them all in its reply.
const maxFollows = 4096

// follow puts a target's events in an account's feed.
type follow struct {
	Target target.ID `cbor:"1,keyasint"`
	// Grant is absent for the target's owner.
	Grant *target.Grant `cbor:"2,keyasint,omitempty"`
	// Seq is that of the event that told the account's devices.
	Seq uint64 `cbor:"3,keyasint,omitempty"`
}

// weight is what the follower is charged, which covers the charter of another's target.
func (f follow) weight() int64 {
	if f.Grant != nil {
		return followWeight + targetWeight
	}
	return followWeight
}

func followKey(name keys.Name, id target.ID) kv.Key { return kv.Join(kv.Word(name), id[:]) }

func (tx *tx) addFollow(name keys.Name, f follow) {
	if !follows.Has(tx.Tx, followKey(name, f.Target)) {
		tx.charge(payer(name), f.weight())
		followers.Put(tx.Tx, kv.Join(f.Target[:], kv.Word(name)), name)
	}
	follows.Put(tx.Tx, followKey(name, f.Target), f)
}

// Follow lets an account sync a target until its grant expires. A foreign
// target gets a cached copy, empty at first.
type Follow struct {
	Account keys.Name
	Charter *target.Charter
	Grant   target.Grant
	// Homes are those that the account's device knows of.
	Homes []keys.Domain
}

func (c Follow) apply(tx *tx) (wire.Cursor, error) {
	id := c.Charter.ID()
	old, following := follows.Get(tx.Tx, followKey(c.Account, id))
	if following && (old.Grant == nil || old.Grant.Expires >= c.Grant.Expires) {
		tx.rumour(id, c.Homes)
		return tx.head(), nil
	}
	if following {
		tx.unschedule(old.Grant.Expires, endFollow, followKey(c.Account, id))
	} else if err := tx.mayFollow(c.Account); err != nil {
		return wire.Cursor{}, err
	}
	seq := tx.tellAccount(c.Account, event{Followed: id}, old.Seq)
	tx.addFollow(c.Account, follow{Target: id, Grant: &c.Grant, Seq: seq})
	tx.schedule(c.Grant.Expires, endFollow, followKey(c.Account, id))
	if !targets.Has(tx.Tx, id[:]) {
		tx.add(&Target{Charter: *c.Charter})
	}
	defer tx.rumour(id, c.Homes)
	return Learn{c.Charter}.apply(tx)
}

func (tx *tx) mayFollow(name keys.Name) error {
	if follows.Count(tx.Tx, kv.Range{Prefix: kv.Word(name)}) >= maxFollows && tx.granted(name) >= maxFollows {
		return wire.TooLarge.Errorf("an account may follow %d targets of others", maxFollows)
	}
	return tx.afford(payer(name), followWeight+targetWeight, essential, yours)
}

// granted counts the targets of others that an account follows.
func (tx *tx) granted(name keys.Name) (count int) {
	for _, f := range follows.Scan(tx.Tx, kv.Range{Prefix: kv.Word(name)}) {
		if f.Grant != nil {
			count++
		}
	}
	return count
}

// endFollow ends a follow whose grant has run out.
func (tx *tx) endFollow(key kv.Key) {
	f, ok := follows.Get(tx.Tx, key)
	if !ok || f.Grant == nil || f.Grant.Expires > tx.now {
		return
	}
	tx.dropFollow(keys.Name(key[:len(key)-len(f.Target)-1]), f)
}

func (tx *tx) dropFollow(name keys.Name, f follow) {
	follows.Delete(tx.Tx, followKey(name, f.Target))
	followers.Delete(tx.Tx, kv.Join(f.Target[:], kv.Word(name)))
	events.Delete(tx.Tx, accountTopic(name).key(f.Seq))
	tx.charge(payer(name), -f.weight())
	if t, ok := targets.Get(tx.Tx, f.Target[:]); ok && !tx.keepsList(&t, replication.ReaderWent) {
		tx.purge(f.Target)
	}
}

// Reading is a target that an account may list.
type Reading struct {
	*Target
	// Grant is the account's right to it, unless it is the owner.
	Grant *target.Grant
	// Readers counts the accounts here that follow it.
	Readers int
}

// Reading returns a target if the account may list it.
func (s *Store) Reading(name keys.Name, id target.ID) (Reading, error) {
	return read(s, func(tx *tx) (Reading, error) {
		if f, ok := follows.Get(tx.Tx, followKey(name, id)); ok {
			if reading, ok := tx.reading(f); ok {
				return reading, nil
			}
		}
		return Reading{}, wire.Denied.Wrap(target.ErrNoGrant)
	})
}

func (tx *tx) reading(f follow) (Reading, bool) {
	t, ok := targets.Get(tx.Tx, f.Target[:])
	if !ok || f.Grant != nil && !f.Grant.InForce(&t.Charter, tx.now) {
		return Reading{}, false
	}
	return Reading{Target: &t, Grant: f.Grant, Readers: followers.Count(tx.Tx, kv.Range{Prefix: f.Target[:]})}, true
}
