package store

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// targetRole is what a target is to its account, as far as quotas care.
type targetRole uint8

const (
	plainRole targetRole = iota
	inboxRole            // the public inbox, which has a capped share
	stateRole            // the state log, which is essential
)

// Target is a target that is kept here, or of which there is a cached copy.
type Target struct {
	Charter target.Charter `cbor:"1,keyasint"`
	// Owner is the account that pays for it, if its owner is a user here.
	Owner keys.Name  `cbor:"2,keyasint,omitempty"`
	Role  targetRole `cbor:"3,keyasint,omitempty"`
	// Seq is that of the event of its latest charter.
	Seq uint64 `cbor:"4,keyasint"`
	// Sponsor is the peer whose allowance pays, if this agent is or was a home
	// for another organisation.
	Sponsor keys.Domain `cbor:"20,keyasint,omitempty"`
	// Away is set if it has an owner or a sponsor, and its policy does not name
	// this agent or its operator has shed it. Left is set once a former home has handed over.
	Away    bool         `cbor:"21,keyasint,omitempty"`
	Left    bool         `cbor:"22,keyasint,omitempty"`
	Lineage wire.Lineage `cbor:"23,keyasint,omitzero"`
	// Untold has the agents to which this one still owes the policy.
	Untold []keys.Domain `cbor:"24,keyasint,omitempty"`
	// Shared is set for good once others have kept it too.
	Shared bool `cbor:"26,keyasint,omitempty"`
	// Sealed is set once the list behind the policy's final hash is known.
	Sealed bool `cbor:"25,keyasint,omitempty"`
	// Amended is when this agent learnt of the policy.
	Amended tism.Time `cbor:"27,keyasint,omitempty"`
	// Heralding is set while some of its correspondents are owed the policy.
	Heralding bool     `cbor:"28,keyasint,omitempty"`
	Shed      Shedding `cbor:"29,keyasint,omitempty"`
	// Carriers are other agents with which a cached copy exchanges entries.
	Carriers []keys.Domain `cbor:"30,keyasint,omitempty"`
	// Appointed is set if a home has had this agent stand in for it.
	Appointed Appointment `cbor:"40,keyasint,omitzero"`
	Rumour    Rumour      `cbor:"41,keyasint,omitzero"`

	// Awaited is set while its owner is moving here, and has not departed. Disowned is
	// set once its owner has moved away.
	Awaited  bool `cbor:"50,keyasint,omitempty"`
	Disowned bool `cbor:"51,keyasint,omitempty"`
}

// payer returns who pays for its entries.
func (t *Target) payer() payer {
	if t.Left {
		return cachePayer
	}
	return t.charterPayer()
}

func (t *Target) charterPayer() payer {
	switch {
	case t.Sponsor != "":
		return mirrorPayer(t.Sponsor)
	case t.Owner == "":
		return cachePayer
	case t.Role == inboxRole:
		return publicPayer(t.Owner)
	}
	return payer(t.Owner)
}

// charterWeight returns what its charter costs that payer. A cached one cannot be
// evicted, so it is no part of the cache: each follower pays, with the follow.
func (t *Target) charterWeight() int64 {
	if t.charterPayer() == cachePayer {
		return 0
	}
	return targetWeight
}

// expiry returns when an entry has outlived the retention, or zero for never.
func (t *Target) expiry(id target.EntryID) tism.Time {
	if retention := t.Charter.Descriptor.Retention; retention != 0 {
		return id.Time().Add(retention.Duration()) + 1
	}
	return 0
}

// extent asks the strategy whether an entry here holds its large body.
func (t *Target) extent(item target.Item) extent {
	if item.TISM == nil || !item.TISM.Large() {
		return false
	}
	if t.Kept() && (item.Entry.Time <= t.Lineage.Copied || replication.HomesTakeBody(t.Charter.Policy.Terms, item.TISM.Strategy)) {
		return withBody
	}
	event := replication.Event{Occasion: replication.Received, AtHome: t.Kept(), Readers: 1}
	return extent(replication.OnEntry(t.Charter.Policy.Strategy, item.TISM.Strategy, event).Has(replication.KeepBody))
}

// Target returns a target that is here, at home or cached.
func (s *Store) Target(id target.ID) (*Target, error) {
	return read(s, func(tx *tx) (*Target, error) { return tx.target(id) })
}

// Home returns a target whose home is here.
func (s *Store) Home(id target.ID) (*Target, error) {
	return read(s, func(tx *tx) (*Target, error) { return tx.home(id) })
}

func (tx *tx) target(id target.ID) (*Target, error) {
	t, ok := targets.Get(tx.Tx, id[:])
	if !ok {
		return nil, tx.noTarget()
	}
	return &t, nil
}

// shared is target for those who will not change it. Decoding is slow, so kept
// targets are remembered.
func (tx *tx) shared(id target.ID) (*Target, error) {
	if t := tx.homes[id]; t != nil {
		return t, nil
	}
	t, err := tx.target(id)
	if err == nil && t.Kept() {
		if tx.homes == nil {
			tx.homes = map[target.ID]*Target{}
		}
		tx.homes[id] = t
	}
	return t, err
}

// home returns a shared target of which this agent is a home. A former home
// returns it too, with an error.
func (tx *tx) home(id target.ID) (*Target, error) {
	switch t, err := tx.shared(id); {
	case err != nil || !t.Kept() && !t.Left:
		return nil, tx.noTarget()
	case t.AtHome():
		return t, nil
	case t.Shed != notShed && !t.Disowned:
		return t, wire.Unavailable.Errorf("%s has ceased to be a home of the target; its owner can name another with `ums set`", tx.domain)
	default:
		return t, wire.Unavailable.Errorf("the target has moved from %s to %s", tx.domain, t.Charter.Policy.Home)
	}
}

// owned returns a shared target of an account's or, with no account, of any user's.
func (tx *tx) owned(id target.ID, account keys.Name) (*Target, error) {
	t, err := tx.shared(id)
	if err != nil || t.Owner == "" {
		return nil, tx.noTarget()
	}
	if account != "" && t.Owner != account {
		return nil, wire.Denied.Errorf("this target belongs to another account")
	}
	if t.Shared && (t.Awaited || tx.resident(t.Owner) != nil) {
		return nil, wire.Unavailable.Errorf("%s is moving to another server", t.Owner.At(tx.domain))
	}
	return t, nil
}

func (tx *tx) noTarget() error {
	return wire.NotFound.Errorf("there is no such target at %s", tx.domain)
}

func (tx *tx) add(t *Target) {
	id := t.Charter.ID()
	tx.charge(t.charterPayer(), t.charterWeight())
	if expires := t.Charter.Descriptor.Expires; expires != 0 {
		tx.schedule(expires, purgeTarget, id[:])
	}
	tx.publish(t)
}

// publish stores a target's charter and tells its followers.
func (tx *tx) publish(t *Target) {
	id := t.Charter.ID()
	t.Seq = tx.tellFollowers(id, event{Charter: id}, t.Seq)
	tx.put(t)
	tx.trySeal(t)
	tx.rerouteSoon(id)
	tx.board().Review(id)
	tx.listbook().Review(id, t.Charter.Policy.MailingList)
	tx.changes.Policies = append(tx.changes.Policies, id)
	if !tx.keepsList(t, replication.Tick) {
		tx.schedule(tx.now, purgeTarget, id[:])
	}
}

// keepsList asks the strategy whether the target's entries belong here.
func (tx *tx) keepsList(t *Target, occasion replication.Occasion) bool {
	id := t.Charter.ID()
	event := replication.Event{Occasion: occasion, AtHome: t.Kept(), Readers: followers.Count(tx.Tx, kv.Range{Prefix: id[:]})}
	event.Asked = t.Patron(tx.now) != ""
	return t.Charter.Alive(tx.now) == nil && replication.OnList(t.Charter.Policy.Strategy, event).Has(replication.KeepList)
}

// purge deletes some entries of a target that should have none, and comes back
// for the rest. The charter stays for as long as anyone follows the target, as
// its owner always does, and at any agent that has been a home, so that a late
// post is told what happened.
func (tx *tx) purge(id target.ID) {
	t, ok := targets.Get(tx.Tx, id[:])
	if !ok || tx.keepsList(&t, replication.Tick) {
		return
	}
	tx.board().Review(id)
	tx.listbook().Review(id, t.Charter.Policy.MailingList)
	if tx.deleteSome(&t) {
		tx.schedule(tx.now+1, purgeTarget, id[:])
		return
	}
	if t.Charter.Alive(tx.now) != nil {
		tx.forgetFinal(id)
		tx.releaseAll(id)
	}
	if !t.Heralding {
		tx.forgetCorrespondents(id)
	}
	if t.Sponsor == "" && !followers.Any(tx.Tx, id[:]) {
		tx.forget(&t)
	}
}

// deleteSome deletes the first of a target's entries, and reports whether there may be more.
func (tx *tx) deleteSome(t *Target) bool {
	const step = 1000
	doomed := tx.oldest(t.Charter.ID(), step)
	more, before := len(doomed) == step, tx.Writes()
	for _, entryID := range doomed {
		if tx.Writes()-before > maxWrites {
			more = true
			break
		}
		tx.dropEntry(t, entryID)
	}
	return more
}

// forget deletes a target that has neither entries nor followers.
func (tx *tx) forget(t *Target) {
	id := t.Charter.ID()
	tx.forgetFinal(id)
	duties.Delete(tx.Tx, id[:])
	events.Delete(tx.Tx, topic(id).key(t.Seq))
	targets.Delete(tx.Tx, id[:])
	tx.unschedule(t.Charter.Descriptor.Expires, purgeTarget, id[:])
	tx.charge(t.charterPayer(), -t.charterWeight())
}
