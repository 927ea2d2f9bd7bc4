package keeping

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Learn gives a target a charter that came from another agent. A target that is
// kept here alone takes none: a revoked device may still know its owner key.
type Learn struct{ Charter *target.Charter }

// Apply implements [store.Command].
func (c Learn) Apply(tx *tables.Tx) (wire.Cursor, error) {
	t, err := tx.Target(c.Charter.ID())
	if err == nil && (t.Owner == "" || tx.IsReplicated(t)) {
		tx.Amend(t, c.Charter)
	}
	return tx.Head(), err
}

// Pass is Learn for a charter from a device, which this agent then owes to the
// target's homes. Only the owner's account can change the owner's copy.
type Pass struct {
	Account keys.Name
	Charter *target.Charter
}

// Apply implements [store.Command].
func (c Pass) Apply(tx *tables.Tx) (wire.Cursor, error) {
	t, err := tx.Target(c.Charter.ID())
	switch {
	case err != nil:
		return wire.Cursor{}, err
	case t.Owner != "":
		return Enact{Account: c.Account, Charter: c.Charter}.Apply(tx)
	case t.Disowned:
	case tx.Amend(t, c.Charter):
		t.Untold = tx.Others(t)
		tx.PutTarget(t)
	}
	return tx.Head(), nil
}

// Heed takes a peer's proclamation, whose signatures have been checked. It makes
// this agent a home if the policy names it and the operator has consented.
type Heed struct {
	From keys.Domain
	// Member says that it is in this agent's tree.
	Member bool
	wire.ProclaimRequest
}

// Apply implements [store.Command].
func (c Heed) Apply(tx *tables.Tx) (wire.Nothing, error) {
	t, _ := tx.Target(c.Charter.ID())
	named := slices.Contains(c.Charter.Policy.Homes(), tx.Domain)
	tx.HeedLeads(c.From, &c.Charter)
	switch {
	case t != nil && t.Guarded() && !slices.Contains(t.Sources(), c.From):
		return wire.Nothing{}, wire.Denied.Errorf("%s takes this target's policies only from its owner and its homes", tx.Domain)
	case named && (t == nil || !t.Kept() && !t.Charter.Policy.Supersedes(&c.Charter.Policy)):
		return wire.Nothing{}, c.accept(tx, t)
	case t == nil:
		// The same answer as for a cached copy, of which strangers must not learn.
		return wire.Nothing{}, nil
	}
	news := tx.Amend(t, &c.Charter)
	if t.Kept() || t.Left {
		c.inherit(tx, t, news)
	}
	return wire.Nothing{}, nil
}

// inherit takes in what another keeper knows of a target's past.
func (c Heed) inherit(tx *tables.Tx, t *tables.Target, news bool) {
	// The owner's agent is believed when it says that they have moved.
	if was := t.Lineage.Owner; c.Lineage.Owner != "" && t.Owner == "" && (news || was == "" || was.Domain() == c.From) {
		t.Lineage.Owner, t.Lineage.Claim = c.Lineage.Owner, c.Lineage.Claim
	}
	if slices.Contains(t.Sources(), c.From) {
		t.Lineage.Copied = max(t.Lineage.Copied, min(c.Lineage.Copied, tx.Now.Add(target.MaxAhead)))
		if news {
			t.AddFormer(c.Lineage.Former)
		}
	}
	if c.Left {
		t.Lineage.Former = tables.Except(t.Lineage.Former, c.From)
	}
	if !t.Charter.Policy.Supersedes(&c.Charter.Policy) {
		t.Untold = tables.Except(t.Untold, c.From)
	}
	tx.PutTarget(t)
}

// accept makes this agent a home of a target, of which old is the cached copy,
// if there is one.
func (c Heed) accept(tx *tables.Tx, old *tables.Target) error {
	t := &tables.Target{Charter: c.Charter, Sponsor: c.From, Lineage: wire.Lineage{Owner: c.Lineage.Owner, Claim: c.Lineage.Claim}}
	if c.Hearsay || !slices.Contains(t.Keepers(), c.From) {
		return wire.Denied.Errorf("%s becomes a home only at the word of another home, or of the owner's server, and %s is neither", tx.Domain, c.From)
	}
	if err := consents(tx, c.From, c.Member); err != nil {
		return err
	}
	if err := tx.Afford(t.Payer(), tables.TargetWeight, tables.Ordinary, tables.Recipients); err != nil {
		return err
	}
	tx.Place(t)
	c.inherit(tx, t, true)
	if old == nil {
		tx.AddTarget(t)
		return nil
	}
	t.Heralding = old.Heralding
	t.Seq, t.Sealed = old.Seq, old.Sealed && old.Charter.Policy.Final == c.Charter.Policy.Final
	tx.Charge(old.CharterPayer(), -old.CharterWeight())
	tx.Charge(t.CharterPayer(), tables.TargetWeight)
	tx.Recharge(t)
	tx.Publish(t)
	return nil
}

// Duties returns the targets whose policy has yet to be passed on, whose list to
// be handed over, or whose final list to be found.
func Duties(s *store.Store) ([]target.ID, error) {
	return store.Read(s, func(tx *tables.Tx) (ids []target.ID, _ error) {
		for key := range tables.Duties.ScanKeys(tx.Tx, kv.Range{}) {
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

// Apply implements [store.Command].
func (c Told) Apply(tx *tables.Tx) (wire.Nothing, error) {
	t, err := tx.Target(c.Charter.ID())
	if err == nil && slices.Contains(t.Untold, c.Domain) && !t.Charter.Policy.Supersedes(&c.Charter.Policy) {
		if t.Untold = tables.Except(t.Untold, c.Domain); c.Lost {
			t.Lineage.Former = tables.Except(t.Lineage.Former, c.Domain)
			tx.Changes.Policies = append(tx.Changes.Policies, t.Charter.ID())
		}
		tx.PutTarget(t)
	}
	return wire.Nothing{}, err
}

// Leave turns a former home's copy into a cached one, once the homes under a
// charter have all that it has. It keeps the charter, to lead old invites on.
type Leave struct {
	Charter *target.Charter
	// Shed is the target's when that was decided.
	Shed tables.Shedding
}

// Apply implements [store.Command].
func (c Leave) Apply(tx *tables.Tx) (wire.Nothing, error) {
	t, err := tx.Target(c.Charter.ID())
	if err == nil && t.Leaving() && t.Shed == c.Shed && !t.Charter.Policy.Supersedes(&c.Charter.Policy) {
		t.Left, t.Untold = true, tables.Except(t.Keepers(), tx.Domain)
		tx.Recharge(t)
		tx.AdoptList(t.Charter.ID())
		tx.Publish(t)
	}
	return wire.Nothing{}, err
}
