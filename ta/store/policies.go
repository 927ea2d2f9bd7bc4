package store

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// amend gives a target a policy if that supersedes its present one, and reports
// whether it did. Those who keep a target owe the news to the others who do.
func (tx *tx) amend(t *Target, c *target.Charter) bool {
	was := t.Charter.Policy
	if !c.Policy.Supersedes(&was) {
		return false
	}
	if t.Kept() && copiesBodies(was.Terms) && !copiesBodies(c.Policy.Terms) {
		// The posters have let go of the bodies so far.
		t.Lineage.Copied = tx.now
	}
	t.Charter, t.Sealed = *c, t.Sealed && was.Final == c.Policy.Final
	t.addFormer(was.Homes())
	tx.place(t)
	if t.Kept() && (was.Quorum != c.Policy.Quorum || !slices.Equal(was.Homes(), c.Policy.Homes())) {
		tx.oweCorrespondents(t)
	}
	tx.publish(t)
	return true
}

func copiesBodies(terms target.Terms) bool {
	return replication.HomesTakeBody(terms, tism.Strategy{})
}

func (t *Target) addFormer(homes []keys.Domain) {
	former := except(union(homes, t.Lineage.Former), t.Keepers()...)
	t.Lineage.Former = former[:min(len(former), wire.MaxFormer)]
}

// place works out what a new policy makes of this agent.
func (tx *tx) place(t *Target) {
	if t.Amended = tx.now; t.Kept() {
		t.Away = t.awayFrom(tx.domain)
		t.Untold = tx.others(t)
		if t.Shared = t.Shared || len(t.Untold) > 0; t.Awaited {
			t.Untold = nil
		}
	}
}

// Learn gives a target a charter that came from another agent. A target that is
// kept here alone takes none: a revoked device may still know its owner key.
type Learn struct{ Charter *target.Charter }

func (c Learn) apply(tx *tx) (wire.Cursor, error) {
	t, err := tx.target(c.Charter.ID())
	if err == nil && (t.Owner == "" || tx.isReplicated(t)) {
		tx.amend(t, c.Charter)
	}
	return tx.head(), err
}

// Pass is Learn for a charter from a device, which this agent then owes to the
// target's homes. Only the owner's account can change the owner's copy.
type Pass struct {
	Account keys.Name
	Charter *target.Charter
}

func (c Pass) apply(tx *tx) (wire.Cursor, error) {
	t, err := tx.target(c.Charter.ID())
	switch {
	case err != nil:
		return wire.Cursor{}, err
	case t.Owner != "":
		return Enact{Account: c.Account, Charter: c.Charter}.apply(tx)
	case t.Disowned:
	case tx.amend(t, c.Charter):
		t.Untold = tx.others(t)
		tx.put(t)
	}
	return tx.head(), nil
}

// Heed takes a peer's proclamation, whose signatures have been checked. It makes
// this agent a home if the policy names it and the operator has consented.
type Heed struct {
	From keys.Domain
	// Member says that it is in this agent's tree.
	Member bool
	wire.ProclaimRequest
}

func (c Heed) apply(tx *tx) (wire.Nothing, error) {
	t, _ := tx.target(c.Charter.ID())
	named := slices.Contains(c.Charter.Policy.Homes(), tx.domain)
	tx.heedLeads(c.From, &c.Charter)
	switch {
	case t != nil && t.Guarded() && !slices.Contains(t.Sources(), c.From):
		return wire.Nothing{}, wire.Denied.Errorf("%s takes this target's policies only from its owner and its homes", tx.domain)
	case named && (t == nil || !t.Kept() && !t.Charter.Policy.Supersedes(&c.Charter.Policy)):
		return wire.Nothing{}, c.accept(tx, t)
	case t == nil:
		// The same answer as for a cached copy, of which strangers must not learn.
		return wire.Nothing{}, nil
	}
	news := tx.amend(t, &c.Charter)
	if t.Kept() || t.Left {
		c.inherit(tx, t, news)
	}
	return wire.Nothing{}, nil
}

// inherit takes in what another keeper knows of a target's past.
func (c Heed) inherit(tx *tx, t *Target, news bool) {
	// The owner's agent is believed when it says that they have moved.
	if was := t.Lineage.Owner; c.Lineage.Owner != "" && t.Owner == "" && (news || was == "" || was.Domain() == c.From) {
		t.Lineage.Owner, t.Lineage.Claim = c.Lineage.Owner, c.Lineage.Claim
	}
	if slices.Contains(t.Sources(), c.From) {
		t.Lineage.Copied = max(t.Lineage.Copied, min(c.Lineage.Copied, tx.now.Add(target.MaxAhead)))
		if news {
			t.addFormer(c.Lineage.Former)
		}
	}
	if c.Left {
		t.Lineage.Former = except(t.Lineage.Former, c.From)
	}
	if !t.Charter.Policy.Supersedes(&c.Charter.Policy) {
		t.Untold = except(t.Untold, c.From)
	}
	tx.put(t)
}

// accept makes this agent a home of a target, of which old is the cached copy,
// if there is one.
func (c Heed) accept(tx *tx, old *Target) error {
	t := &Target{Charter: c.Charter, Sponsor: c.From, Lineage: wire.Lineage{Owner: c.Lineage.Owner, Claim: c.Lineage.Claim}}
	if c.Hearsay || !slices.Contains(t.Keepers(), c.From) {
		return wire.Denied.Errorf("%s becomes a home only at the word of another home, or of the owner's server, and %s is neither", tx.domain, c.From)
	}
	if err := tx.consents(c.From, c.Member); err != nil {
		return err
	}
	if err := tx.afford(t.payer(), targetWeight, ordinary, recipients); err != nil {
		return err
	}
	tx.place(t)
	c.inherit(tx, t, true)
	if old == nil {
		tx.add(t)
		return nil
	}
	t.Heralding = old.Heralding
	t.Seq, t.Sealed = old.Seq, old.Sealed && old.Charter.Policy.Final == c.Charter.Policy.Final
	tx.charge(old.charterPayer(), -old.charterWeight())
	tx.charge(t.charterPayer(), targetWeight)
	tx.recharge(t)
	tx.publish(t)
	return nil
}

// hasDuties reports whether the agent has something to do with other agents
// about the target's policy.
func (t *Target) hasDuties() bool {
	return len(t.Untold) > 0 || t.Heralding || t.Leaving() || t.Unsealed()
}

// Duties returns the targets whose policy has yet to be passed on, whose list to
// be handed over, or whose final list to be found.
func (s *Store) Duties() ([]target.ID, error) {
	return read(s, func(tx *tx) (ids []target.ID, _ error) {
		for key := range duties.ScanKeys(tx.Tx, kv.Range{}) {
			ids = append(ids, target.ID(key))
		}
		return ids, nil
	})
}

// Told records that a domain has a charter, or no use for it.
type Told struct {
	Domain  keys.Domain
	Charter *target.Charter
	// Lost says that it is given up on instead. A former home is then no longer
	// waited for; if it comes back, it still offers what it has.
	Lost bool
}

//nolint:unparam // The results are those of every [Command].
func (c Told) apply(tx *tx) (wire.Nothing, error) {
	t, err := tx.target(c.Charter.ID())
	if err == nil && slices.Contains(t.Untold, c.Domain) && !t.Charter.Policy.Supersedes(&c.Charter.Policy) {
		if t.Untold = except(t.Untold, c.Domain); c.Lost {
			t.Lineage.Former = except(t.Lineage.Former, c.Domain)
			tx.changes.Policies = append(tx.changes.Policies, t.Charter.ID())
		}
		tx.put(t)
	}
	return wire.Nothing{}, err
}

// Leave turns a former home's copy into a cached one, once the homes under a
// charter have all that it has. It keeps the charter, to lead old invites on.
type Leave struct {
	Charter *target.Charter
	// Shed is the target's when that was decided.
	Shed Shedding
}

func (c Leave) apply(tx *tx) (wire.Nothing, error) {
	t, err := tx.target(c.Charter.ID())
	if err == nil && t.Leaving() && t.Shed == c.Shed && !t.Charter.Policy.Supersedes(&c.Charter.Policy) {
		t.Left, t.Untold = true, except(t.Keepers(), tx.domain)
		tx.recharge(t)
		tx.adoptList(t.Charter.ID())
		tx.publish(t)
	}
	return wire.Nothing{}, err
}
