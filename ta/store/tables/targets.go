package tables

import (
	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// TargetRole is what a target is to its account, as far as quotas care.
type TargetRole uint8

// The roles.
const (
	PlainRole TargetRole = iota
	InboxRole            // the public inbox, which has a capped share
	StateRole            // the state log, which is essential
)

// Target is a target that is kept here, or of which there is a cached copy.
type Target struct {
	Charter target.Charter `cbor:"1,keyasint"`
	// Owner is the account that pays for it, if its owner is a user here.
	Owner keys.Name  `cbor:"2,keyasint,omitempty"`
	Role  TargetRole `cbor:"3,keyasint,omitempty"`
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

// Payer returns who pays for its entries.
func (t *Target) Payer() Payer {
	if t.Left {
		return CachePayer
	}
	return t.CharterPayer()
}

// CharterPayer returns who pays for its charter.
func (t *Target) CharterPayer() Payer {
	switch {
	case t.Sponsor != "":
		return MirrorPayer(t.Sponsor)
	case t.Owner == "":
		return CachePayer
	case t.Role == InboxRole:
		return PublicPayer(t.Owner)
	}
	return Payer(t.Owner)
}

// CharterWeight returns what its charter costs that payer. A cached one cannot be
// evicted, so it is no part of the cache: each follower pays, with the follow.
func (t *Target) CharterWeight() int64 {
	if t.CharterPayer() == CachePayer {
		return 0
	}
	return TargetWeight
}

// expiry returns when an entry has outlived the retention, or zero for never.
func (t *Target) expiry(id target.EntryID) tism.Time {
	if retention := t.Charter.Descriptor.Retention; retention != 0 {
		return id.Time().Add(retention.Duration()) + 1
	}
	return 0
}

// Extent asks the strategy whether an entry here holds its large body.
func (t *Target) Extent(item target.Item) Extent {
	if item.TISM == nil || !item.TISM.Large() {
		return false
	}
	if t.Kept() && (item.Entry.Time <= t.Lineage.Copied || replication.HomesTakeBody(t.Charter.Policy.Terms, item.TISM.Strategy)) {
		return WithBody
	}
	event := replication.Event{Occasion: replication.Received, AtHome: t.Kept(), Readers: 1}
	return Extent(replication.OnEntry(t.Charter.Policy.Strategy, item.TISM.Strategy, event).Has(replication.KeepBody))
}

// Target returns one that is here, kept or cached. The caller may change it.
func (tx *Tx) Target(id target.ID) (*Target, error) {
	t, ok := Targets.Get(tx.Tx, id[:])
	if !ok {
		return nil, tx.NoTarget()
	}
	return &t, nil
}

// Shared is [Tx.Target] for those who will not change it. Decoding is slow, so
// targets are remembered.
func (tx *Tx) Shared(id target.ID) (*Target, error) {
	if t := tx.homes[id]; t != nil {
		return t, nil
	}
	t, err := tx.Target(id)
	if err == nil {
		if tx.homes == nil {
			tx.homes = map[target.ID]*Target{}
		}
		tx.homes[id] = t
	}
	return t, err
}

// Home returns a shared target of which this agent is a home. A former home
// returns it too, with an error.
func (tx *Tx) Home(id target.ID) (*Target, error) {
	switch t, err := tx.Shared(id); {
	case err != nil || !t.Kept() && !t.Left:
		return nil, tx.NoTarget()
	case t.AtHome():
		return t, nil
	case t.Shed != NotShed && !t.Disowned:
		return t, wire.Unavailable.Errorf("%s has ceased to be a home of the target; its owner can name another with `ums set`", tx.Domain)
	default:
		return t, wire.Unavailable.Errorf("the target has moved from %s to %s", tx.Domain, t.Charter.Policy.Home)
	}
}

// Owned returns a shared target of an account's or, with no account, of any user's.
func (tx *Tx) Owned(id target.ID, account keys.Name) (*Target, error) {
	t, err := tx.Shared(id)
	if err != nil || t.Owner == "" {
		return nil, tx.NoTarget()
	}
	if account != "" && t.Owner != account {
		return nil, wire.Denied.Errorf("this target belongs to another account")
	}
	if t.Shared && (t.Awaited || tx.Resident(t.Owner) != nil) {
		return nil, wire.Unavailable.Errorf("%s is moving to another server", t.Owner.At(tx.Domain))
	}
	return t, nil
}

// NoTarget is the one refusal for a target that is absent or is none of the caller's business.
func (tx *Tx) NoTarget() error {
	return wire.NotFound.Errorf("there is no such target at %s", tx.Domain)
}
